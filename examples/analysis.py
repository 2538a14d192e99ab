"""Published results as data frames: `python examples/analysis.py`. Each `# %%` starts a cell."""

# %%
from pathlib import Path

import fedshift

RESULTS = Path(__file__).parents[1] / "results"

# %% Table 1, and what reporting the best test round would add to each row
last, oracle = (fedshift.scores("fedpte-1", RESULTS, rule) for rule in ("last", "oracle"))
print(last.assign(flattery=oracle["Avg."] - last["Avg."]).dropna(how="all"))

# %% Paired differences, the worst domain, and the cost
statistics = fedshift.statistics("fedpte-1", RESULTS, against="fedavg")
print(statistics[["method", "difference", "verdict", "worst", "mebibytes"]].round(1))

# %% Convergence
runs = fedshift.cells("fedpte-1", RESULTS)["runs"].str.split().explode()
history = fedshift.history(RESULTS)
print(history[history["id"].isin(runs)].pivot_table("mean", "round", "method").round(1))
