title: Fed-DIP beside zero-shot and FedCLIP on a stand-in for CLIP, over seeds
extends: fed-dip-1-controls
budgets: {cpu: {seeds: 3}}
against: fed-dip
rows: [{method: zero-shot}, {method: fedclip}, {method: fed-dip}]
