title: FedHyMoe's calibration, which the paper claims without figures
extends: fedhymoe-1
by_domain: false
columns: [{label: PACS}]
measures: [accuracy, calibration-error]

rows:
  - method: linear-probe
  - method: fedhymoe-avg
  - method: fedhymoe-scaffold
  - method: fedhymoe-prox
  - method: fedhymoe
