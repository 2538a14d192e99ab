title: "FedPTE, Figure 3. Sensitivity to τ and λ, on Digit"
extends: fedpte-1
by_domain: false
rows: [{method: fedpte}]

# The paper's text names the ends of each range, and its chosen values.
grid:
  fedpte.tau: [0.02, 0.04, 0.06, 0.08, 0.1]
  fedpte.lam: [1, 10, 50, 100, 200]
