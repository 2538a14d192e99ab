title: FedHyMoe beside a linear probe that FedAvg trains on the same features, over seeds
extends: fedhymoe-1
budgets: {cpu: {seeds: 3}}
columns: [{label: PACS}]
against: fedhymoe
rows: [{method: linear-probe}, {method: fedhymoe}]
