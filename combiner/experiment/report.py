"""The tables and figures of an experiment, as a page and as a short text."""

from collections.abc import Mapping
from statistics import mean

from combiner.experiment.results import (
    DRC,
    DRC_MULTI_SOURCE,
    DRC_POOLED,
    JOINT_POOLS,
    MULTI_SOURCE,
    ROC,
    ROC_ONE_BEST,
    ControlResult,
    LongControl,
    RescoredResult,
    Results,
)
from combiner.reports.figures import BarChart, Estimate, ForestPlot, LineChart
from combiner.reports.page import render_page
from combiner.reports.tables import Cell, Table, text_table
from combiner.significance.report import verdict
from combiner.significance.results import ComparisonRecord, MetricResult
from nbest.decoders import NEURAL

COMBINATIONS = {
    ROC_ONE_BEST: "each scheme's 1-best output, rescored",
    ROC: "each scheme's n-best list, rescored",
    DRC: "one joint output for each privileged scheme, rescored",
    MULTI_SOURCE: "all models in one beam, each reading its own scheme",
    DRC_MULTI_SOURCE: "that beam's n-best list, rescored",
    DRC_POOLED: "that list and each scheme's own, rescored with every model's score and the joint score",
}
SYNTHETIC = "The corpus is synthetic: it shows the pipeline at work, and is no evidence of quality."


def render_experiment(results: Results) -> str:
    return render_page(
        "experiment.html",
        __package__,
        results=results,
        config=results.config,
        synthetic=SYNTHETIC if results.config.data.synthetic else None,
        combinations=_combinations(results),
        findings=findings(results),
        tables=experiment_tables(results),
        gains=ForestPlot(
            [_estimate(name, results.significance.result(name)) for name in _combinations(results)],
            f"Test BLEU minus {results.best_scheme}'s, with 95% intervals",
        ),
        curve=LineChart(
            [f"{point.percent:g}%" for point in results.learning_curve],
            _curves(results),
            "Share of the training set",
            "BLEU",
        ),
        weights=next((BarChart(joint.weights) for joint in results.multi_sources.values() if joint.weights), None),
        oracle_shares=BarChart({name: results.oracles["1-best"].shares[name] for name in results.statistics}),
    )


def summary_text(results: Results) -> str:
    notes = findings(results)
    notes += [f"p: against {results.best_scheme}, after Holm's correction; * marks p < 0.05"]
    notes += [f"BLEU signature: {results.significance.metrics['bleu'].signature}"]
    notes += [SYNTHETIC] if results.config.data.synthetic else []
    return "\n".join([text_table(_significance(results)), "", *notes])


def experiment_tables(results: Results) -> dict[str, Table]:
    """Those that the config asked for, by name."""
    tables = {
        "schemes": _schemes(results),
        "oracle": _oracle(results),
        "rescoring": _rescoring(results),
        "significance": _significance(results),
    }
    if results.ablation:
        tables["ablation"] = _ablation(results)
    if results.privileged or results.multi_sources:
        tables["joint"] = _joint(results)
    if results.learning_curve:
        header = ["Scheme", *(f"{point.percent:g}% ({point.pairs:,})" for point in results.learning_curve)]
        tables["curve"] = Table(header, [[name, *map(_number, row)] for name, row in _curves(results).items()])
    if results.control:
        tables["control"] = _control(results.control)
    if results.decoders:
        tables["decoders"] = _decoders(results)
    if results.long_control:
        tables["long"] = _long_control(results, results.long_control)
    return tables


def findings(results: Results) -> list[str]:
    """A sentence on the gains, and one for each control."""
    best, control, long = results.best_scheme, results.control, results.long_control

    def gains(comparison: ComparisonRecord) -> str:
        names = [name for name in (ROC, DRC, *JOINT_POOLS) if name in results.test_bleu]
        return "; ".join(f"{name} {_gain(comparison.result(name))}" for name in names)

    single = "single model" if len(results.config.kinds) > 1 else "scheme"
    sentences = [
        f"Against {best}, the best {single} on dev (test BLEU {results.test_bleu[best]:.2f}): "
        f"{gains(results.significance)}."
    ]
    if system := results.best_system:
        sentences.append(f"The best system on dev is {system}, and its test BLEU is {results.test_bleu[system]:.2f}.")
    if control:
        count, joint, roc = len(control.seeds.members), control.joint.result("schemes"), control.roc.result("schemes")
        sentences.append(
            f"The best {count} schemes against {count} seeds of {control.scheme}: "
            f"{_gain(joint)} in one beam; {_gain(roc)} with ROC."
        )
    if long:
        until = (
            "until dev stopped improving" if long.stopped_improving else f"for {results.config.control.epochs} epochs"
        )
        sentences.append(
            f"Against {long.scheme} trained {until} (test BLEU {long.decoder.bleu:.2f}): {gains(long.significance)}."
        )
    return sentences


def _combinations(results: Results) -> dict[str, str]:
    meanings = dict(COMBINATIONS)
    for kind in results.config.decoders:
        for name in (ROC, MULTI_SOURCE):
            meanings[f"{kind}-{name}"] = f"{name} with the {kind} models alone"
    return {name: meaning for name, meaning in meanings.items() if name in results.test_bleu}


def _gain(result: MetricResult) -> str:
    return f"{_signed(result.delta or 0)} ({'significant' if result.significant else 'not significant'})"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"


def _style(result: MetricResult) -> str:
    return verdict(result.delta or 0, result.significant, higher_is_better=True)


def _estimate(name: str, result: MetricResult) -> Estimate:
    return Estimate(name, result.delta or 0, result.delta_ci or (0, 0), _signed(result.delta or 0), _style(result))


def _difference(result: MetricResult) -> list[str | Cell]:
    """The difference, its interval and p."""
    if result.delta is None or result.delta_ci is None or result.p_adjusted is None:
        return ["", "", ""]
    interval = f"[{', '.join(map(_signed, result.delta_ci))}]"
    return [Cell(_signed(result.delta), _style(result), bool(result.significant)), interval, f"{result.p_adjusted:.4f}"]


def _curves(results: Results) -> Mapping[str, list[float]]:
    points = results.learning_curve
    return {name: [point.bleu[name] for point in points] for name in points[0].bleu} if points else {}


def _schemes(results: Results) -> Table:
    rows = [
        [name, f"{result.tokens:,}", f"{result.oovs:,}", f"{result.perplexity:,.0f}"]
        + [_number(scores[name]) for scores in (results.dev_bleu, results.test_bleu)]
        for name, result in results.statistics.items()
    ]
    header = ["Scheme", "Tokens", "OOVs", "Perplexity", "Dev BLEU", "Test BLEU"]
    return Table(header, rows, marked_row=list(results.statistics).index(results.best_scheme))


def _oracle(results: Results) -> Table:
    base, lists = results.test_bleu[results.best_scheme], f"{results.config.search.nbest}-best lists"
    rows = [
        [label, _number(oracle.bleu), _signed(oracle.bleu - base), f"{oracle.bleu / base - 1:+.0%}" if base else ""]
        for label, oracle in zip(("1-best outputs", lists), results.oracles.values(), strict=True)
    ]
    return Table(["Oracle over", "BLEU", f"Δ to {results.best_scheme}", "Relative"], rows)


def _rescoring(results: Results) -> Table:
    def row(name: str, forced: str, result: RescoredResult, chosen: bool) -> list[str | Cell]:
        held_out = f"{_signed(result.held_out_gain or 0)} ± {_number(result.held_out_margin)}"
        bleu = Cell(_number(result.bleu), "strong" if chosen else "")
        return [name, forced, result.method, _number(result.dev_before), _number(result.dev_after), held_out, bleu]

    rows = []
    for name, variants in results.rescored.items():
        rows.append(
            row(
                name,
                "yes" if name in JOINT_POOLS and NEURAL in results.config.kinds else "no",
                variants.plain,
                not variants.takes_forced,
            )
        )
        if variants.forced:
            rows.append(row(name, "yes", variants.forced, variants.takes_forced))
    if results.drc_best_schemes:
        rows.append(row(f"{DRC}, best {results.config.rescoring.best_schemes}", "no", results.drc_best_schemes, False))
    header = ["System", "Forced scores", "Method", "Dev before", "Dev after", "Held-out gain", "Test BLEU"]
    return Table(header, rows, text_columns=3)


def _ablation(results: Results) -> Table:
    rows = [
        [
            name,
            *(
                _number(v)
                for result in (row.all_schemes, row.best_schemes)
                if result
                for v in (result.dev_after, result.bleu)
            ),
        ]
        for name, row in results.ablation.items()
    ]
    pools = ["All", f"Best {results.config.rescoring.best_schemes}"][: len(rows[0]) // 2]
    return Table(["Features", *(f"{pool}: {part}" for pool in pools for part in ("dev", "test"))], rows)


def _joint(results: Results) -> Table:
    decoders = results.privileged | {f"none ({name})": joint for name, joint in results.multi_sources.items()}
    has_mixture = any(joint.weights for joint in decoders.values())
    rows = []
    for name, joint in decoders.items():
        mixture = [joint.weights.get(name), joint.word_reward if joint.weights else None] if has_mixture else []
        scores = [joint.dev_start, joint.dev_tuned, results.test_bleu.get(name), joint.bleu]
        rows.append([name, *map(_number, mixture + scores)])
    header = ["Privileged scheme", "Its own weight", "Word reward"] if has_mixture else ["Privileged scheme"]
    header += ["Dev at start", "Dev tuned", "Test alone", "Test joint"]
    return Table(header, rows, marked_row=len(rows) - 1 if results.multi_sources else None)


def _decoders(results: Results) -> Table:
    rows = [
        [name, *map(_number, (result.word_reward, result.dev_start, result.dev_tuned))]
        for name, result in results.decoders.items()
    ]
    return Table(["Scheme", "Word reward", "Dev at start", "Dev tuned"], rows)


def _long_control(results: Results, long: LongControl) -> Table:
    best = long.scheme
    rows: list[list[str | Cell]] = [
        [
            name,
            _number(results.test_bleu[name]),
            _signed(results.test_bleu[name] - results.test_bleu[best]),
            *_difference(long.significance.result(name)),
        ]
        for name in (best, *_combinations(results))
    ]
    return Table(["System", "Test BLEU", f"Δ to {best}", f"Δ to {long.name}", "95% interval", "p"], rows)


def _control(control: ControlResult) -> Table:
    seeds, schemes = control.seeds, control.schemes
    rows: list[list[str | Cell]] = [
        ["Alone (mean)", *(_number(mean(result.members.values())) for result in (seeds, schemes)), "", "", ""],
        [
            "One beam",
            _number(seeds.joint_bleu),
            _number(schemes.joint_bleu),
            *_difference(control.joint.result("schemes")),
        ],
        ["ROC", _number(seeds.roc_bleu), _number(schemes.roc_bleu), *_difference(control.roc.result("schemes"))],
    ]
    header = ["Test BLEU", f"{len(seeds.members)} seeds of {control.scheme}", ", ".join(schemes.members)]
    return Table([*header, "Δ", "95% interval", "p"], rows)


def _significance(results: Results) -> Table:
    ranking, without_joint = results.significance.metrics["bleu"].ranking, results.best_share_without_joint
    header, rows = ["System", "BLEU", "Δ", "95% interval", "p", "Best in"], []
    for name in ranking:
        result = results.significance.result(name)
        rows.append([name, _number(result.score), *_difference(result), f"{result.best_share:.1%}"])
    if len(without_joint) < len(ranking):
        header.append("Without joint")
        for name, row in zip(ranking, rows, strict=True):
            row.append(f"{without_joint[name]:.1%}" if name in without_joint else "")
    return Table(header, rows, marked_row=ranking.index(results.best_scheme))
