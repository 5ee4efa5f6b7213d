"""From the draws to the tables of a paper, and to the labelled arrays that ArviZ reads."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Floats
from cuelearn.fitting.hierarchy.chains import Draws
from cuelearn.fitting.hierarchy.covariates import name_person
from cuelearn.fitting.hierarchy.sampling import Sample
from cuelearn.fitting.hierarchy.target import Target, axis_names

_TAKEN = ("mu", "sigma", "b", "chain", "draw", "person", "parameter", "covariate")


def variable(name: str) -> str:
    """A parameter's name among the draws. Some models have a `mu` of their own."""
    return f"person_{name}" if name in _TAKEN else name.replace("/", "_")


def _ends(values: Floats, level: float) -> list[Floats]:
    """The equal-tailed interval over the first two dimensions."""
    return list(np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=(0, 1)))


def _typical(target: Target, z: Floats, level: float) -> pd.DataFrame:
    """Each parameter of the person whose z has these draws."""
    rows = {name: [np.median(x), *_ends(x, level)] for name, x in target.values(z).items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["median", "low", "high"])
    return table.rename_axis("parameter")


def _on_axes(target: Target, table: pd.DataFrame, **columns: Floats) -> pd.DataFrame:
    """The last share of a vector has no axis. It gets the worst checks of the other shares."""
    found = pd.DataFrame(columns, index=axis_names(target.space)).reindex(table.index)
    for name in table.index[found["ess"].isna()]:
        others = found.loc[target.space.together(name)]
        found.loc[name, ["r_hat", "ess"]] = others["r_hat"].max(), others["ess"].min()
    return found


def population(target: Target, sample: Sample, level: float) -> pd.DataFrame:
    (_, _, beta, sigma), (r_hat, ess) = sample.draws, sample.population
    table, (low, high) = _typical(target, beta[:, :, 0], level), _ends(sigma, level)
    return table.join(
        _on_axes(
            target,
            table,
            mu=beta[:, :, 0].mean(axis=(0, 1)),
            sigma=sigma.mean(axis=(0, 1)),
            sigma_low=low,
            sigma_high=high,
            r_hat=r_hat[[0, -1]].max(axis=0),
            ess=ess[[0, -1]].min(axis=0),
        )
    )


def effects(target: Target, sample: Sample, level: float) -> pd.DataFrame:
    beta, (r_hat, ess), parts = sample.draws.beta, sample.population, {}
    before = target.values(beta[:, :, 0])
    for q, term in enumerate(target.predictors.terms, 1):
        b, after = beta[:, :, q], target.values(beta[:, :, 0] + beta[:, :, q])
        changes = {name: after[name] - before[name] for name in after}
        own = pd.DataFrame.from_dict(
            {name: [x.mean(), *_ends(x, level), np.mean(x > 0)] for name, x in changes.items()},
            orient="index",
            columns=_EFFECTS[3:7],
        )
        (low, high), checks = _ends(b, level), {"r_hat": r_hat[q], "ess": ess[q]}
        on_z = _on_axes(target, own, mean=b.mean(axis=(0, 1)), low=low, high=high, **checks)
        parts[term] = own.join(on_z).assign(reference=target.predictors.references[q - 1])
    index = pd.MultiIndex.from_product(
        [list(before), list(parts)], names=["parameter", "covariate"]
    )
    rows = [parts[term].loc[name, _EFFECTS].tolist() for name, term in index]
    return pd.DataFrame(rows, index, _EFFECTS)


_EFFECTS = ["mean", "low", "high", "change", "change_low", "change_high", "p_positive"]
_EFFECTS += ["reference", "r_hat", "ess"]


def groups(target: Target, sample: Sample, level: float) -> pd.DataFrame:
    """The median person of each group, at the mean of any numeric covariate."""
    predictors, parts = target.predictors, {}
    grouped = np.array([True, *(term not in predictors.values for term in predictors.terms)])
    names = [name for name in predictors.values if name not in predictors.terms]
    x, first, counts = np.unique(target.x * grouped, axis=0, return_index=True, return_counts=True)
    for i in np.lexsort(x.T):  # the first group first
        label = ", ".join(str(predictors.values[name][first[i]]) for name in names) or "all"
        parts[label] = _typical(target, x[i] @ sample.draws.beta, level).assign(n=counts[i])
    table = pd.concat(parts, names=["group"]).swaplevel()
    return table.loc[list(target.space.ranges)]


def people(target: Target, sample: Sample, values: dict[str, Floats]) -> pd.DataFrame:
    """As `fit_each`'s table. A person with nothing to score has the values of the average one."""
    problem, (r_hat, ess) = target.problem, sample.people
    means = {name: x.mean(axis=(0, 1)) for name, x in values.items()}
    average = {name: x.mean(keepdims=True) for name, x in means.items()}
    means, average = _unit_directions(target, means), _unit_directions(target, average)
    table = pd.DataFrame(means, index=target.units)
    table["loss"] = target.panel.losses(means, np.arange(len(table)))
    table = table.assign(r_hat=r_hat.max(axis=1), ess=ess.min(axis=1), notes="")
    keys = problem.data.units(target.panel.by).reset_index(drop=True)
    for name, column in target.predictors.values.items():
        if name not in keys:  # a run would take a column with a parameter's name for it
            taken = name in table or name in problem.model.parameters() or name == "lapse"
            table[f"{name}_input" if taken else name] = column.array
    note = {"notes": "nothing to score, so these are the others' means"}
    table = table.reindex(keys.index).fillna({name: x[0] for name, x in average.items()} | note)
    return with_keys(target, table)


def with_keys(target: Target, table: pd.DataFrame) -> pd.DataFrame:
    """A table of parameters, indexed by the rows of the data's units, as `run(params=)` takes."""
    problem = target.problem
    if problem.lapse and "lapse" not in table:
        table.insert(len(target.space.ranges), "lapse", problem.lapse)
    keys = problem.data.units(target.panel.by).reset_index(drop=True).loc[table.index]
    keys = keys.rename(columns={name: f"{name}_key" for name in table})  # a column named d
    return pd.concat([keys, table], axis=1).reset_index(drop=True)


def _unit_directions(target: Target, means: dict[str, Floats]) -> dict[str, Floats]:
    """The mean of directions is shorter than 1."""
    means = dict(means)
    for entries in target.space.directions.values():
        length = np.linalg.norm([means[name] for name in entries], axis=0)
        for name in entries:
            even = np.full_like(length, len(entries) ** -0.5)
            means[name] = np.divide(means[name], length, out=even, where=length > 0)
    return means


def tree(target: Target, draws: Draws, values: dict[str, Floats]) -> xr.DataTree:
    keys = target.problem.data.units(target.panel.by).iloc[target.units].reset_index(drop=True)
    person: Any = keys.iloc[:, 0].to_numpy() if keys.shape[1] == 1 else np.zeros(0, object)
    if person.dtype.kind not in "iuf":
        person = [
            ", ".join(map(str, row)) if keys.shape[1] == 1 else name_person(keys, i)
            for i, row in enumerate(keys.itertuples(index=False))
        ]
    each, terms = ("chain", "draw"), target.predictors.terms
    coords = {name: np.arange(size) for name, size in zip(each, draws.z.shape, strict=False)}
    coords |= {"person": np.array(person), "parameter": np.array(axis_names(target.space))}
    arrays: dict[str, Any] = {
        "mu": ((*each, "parameter"), draws.beta[:, :, 0]),
        "sigma": ((*each, "parameter"), draws.sigma),
    }
    if terms:
        arrays["b"] = ((*each, "covariate", "parameter"), draws.beta[:, :, 1:])
    arrays |= {variable(name): ((*each, "person"), x) for name, x in values.items()}
    posterior = xr.Dataset(arrays, coords | ({"covariate": np.array(terms)} if terms else {}))
    z = xr.Dataset({"z": ((*each, "person", "parameter"), draws.z)}, coords)
    loss = xr.Dataset({"loss": ((*each, "person"), -draws.log_likelihood)}, {"person": person})
    groups = {"posterior": posterior, "unconstrained_posterior": z}
    return xr.DataTree.from_dict(
        groups | {"sample_stats": loss.assign_coords(z[list(each)].coords)}
    )


def untree(draws: xr.DataTree) -> Draws:
    posterior = draws["posterior"]
    beta = posterior["mu"].to_numpy()[:, :, None]
    if "b" in posterior:
        beta = np.concatenate([beta, posterior["b"].to_numpy()], axis=2)
    z, loss = draws["unconstrained_posterior"]["z"], draws["sample_stats"]["loss"]
    return Draws(z.to_numpy(), -loss.to_numpy(), beta, posterior["sigma"].to_numpy())
