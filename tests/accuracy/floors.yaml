# The least mean test accuracy (%) of each method on the built-in digits. See test_gate.py.
in-domain:
  fedavg: 74
  fedprox: 75
  scaffold: 76
  fedbn: 76
  fedopt: 70
  feddyn: 75
  moon: 70
  fedproto: 75
  fpl: 73
  fedplvm: 60
  fedheal: 73
  fedpall: 53
  fedpte: 61
dirichlet:
  majority: 10
  local: 53
  fedavg: 62
  fedavg-ft: 67
  apfl: 54
  ditto: 55
  fedbabu: 68
  fedpac: 51
  fedrep: 68
  fedrod: 65
  lg-fedavg: 48
  pfedme: 44
  pfedfda: 42
  fda-meta: 45
lodo:
  erm: 66
  swad: 67
  fedsr: 33
  fedadg: 33
  ccst: 45
  elcfs: 51
  ga: 34
