"""Judges every sampler's draws by the same independent yardstick, ArviZ."""

import arviz
import pandas as pd


def summarise(draws: pd.DataFrame, cpu_seconds: float) -> str:
    """Draws have a chain column and a column per parameter."""
    chains = [chain.drop(columns="chain") for _, chain in draws.groupby("chain")]
    posterior = {name: [chain[name].to_numpy() for chain in chains] for name in chains[0]}
    least = float(arviz.ess(posterior, method="bulk").to_array().min())
    rhat = float(arviz.rhat(posterior).to_array().max())
    return f"{least / cpu_seconds:.1f} ESS per CPU-s (least ESS {least:.0f}, greatest R-hat {rhat:.3f})"
