title: FedHyMoe under partial participation, which the paper claims without figures
extends: fedhymoe-calibration
measures: [accuracy]
settings: {clients: 12}
rows: [{method: linear-probe}, {method: fedhymoe}]
grid: {participation: [0.25, 0.5, 1]}
