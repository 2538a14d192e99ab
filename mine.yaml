extends: fedhymoe-calibration
tuned: fedpte-2