"""From finished steps to Results. This is quick, so it is not cached."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from combiner.experiment.actions.building import STATISTICS_FILE, model_folder
from combiner.experiment.actions.decoding import LIST_FILE, MIX_FILE, OUTPUT_FILE
from combiner.experiment.actions.rescoring import TUNED_FILE
from combiner.experiment.corpus import RESCORING, STOPPING, TEST, TRAIN
from combiner.experiment.plan.combinations import Combinations
from combiner.experiment.plan.decoders import Decoders
from combiner.experiment.results import (
    DRC,
    DRC_MULTI_SOURCE,
    JOINT_POOLS,
    MULTI_SOURCE,
    Ablation,
    ControlResult,
    CurvePoint,
    Ensemble,
    JointResult,
    LongControl,
    OracleResult,
    RescoredResult,
    RescoringRecord,
    Results,
    SchemeStatistics,
    Variants,
    long_name,
)
from combiner.experiment.steps import Step
from combiner.oracle import find_oracle
from combiner.significance.comparing import compare_corpus
from combiner.significance.results import ComparisonRecord
from features.metrics import make_metric
from nbest.decoders.mix import read_mix
from nbest.files.reading import read_lines
from nbest.files.schema import read_json
from nbest.pool.pool import Corpus, Pool, SystemList
from nbest.pool.texts import Texts


class Findings:
    def __init__(self, decoders: Decoders, root: Path) -> None:
        self.decoders, self.root, self.config = decoders, root, decoders.config
        self.references = decoders.corpus[TEST].targets
        self.metric = make_metric("bleu", self.config.data.tokenize, decoders.lowercase)

    def dev_bleu(self) -> dict[str, float]:
        """Of each scheme, best first."""
        scores = {
            scheme: self._bleu({part: self.decoders.decode(scheme, part) for part in (STOPPING, RESCORING)})
            for scheme in sorted(self.decoders.members)
        }
        return dict(sorted(scores.items(), key=lambda pair: -pair[1]))

    def headline(self, combinations: Combinations) -> dict[str, Step]:
        """The step that holds each main system's test output."""
        steps = {scheme: self.decoders.decode(scheme, TEST) for scheme in self.decoders.members}
        for name in combinations.pools:
            if name == DRC_MULTI_SOURCE:
                for joint, kind in combinations.multi_sources.items():
                    steps[joint] = self.decoders.multi_source(kind, TEST, nbest=False)
            forced = combinations.forced(name)
            takes_forced = forced and self._variants(combinations, name).takes_forced
            steps[name] = forced if forced and takes_forced else combinations.plain(name)
        return steps

    def results(self, combinations: Combinations) -> Results:
        decoders, schemes, best = self.decoders, self.decoders.members, combinations.ranking[0]
        headline = self.headline(combinations)
        joint = {name: self._joint(headline[name]) for name in combinations.multi_sources}
        without_joint = {key: step for key, step in headline.items() if key not in (DRC, *joint, *JOINT_POOLS)}
        shares = self._compare(without_joint, best)
        return Results(
            test_bleu={name: self._test_bleu(step) for name, step in headline.items()},
            dev_bleu=self.dev_bleu(),
            expected_bleu=self._expected_bleu(combinations, headline),
            config=self.config,
            segments={name: len(part) for name, part in decoders.corpus.items()},
            statistics={scheme: self._statistics(scheme) for scheme in schemes},
            learning_curve=self._learning_curve(),
            oracles={"1-best": self._oracle(nbest=False), "n-best": self._oracle(nbest=True)},
            list_first_bleu=self._test_bleu(decoders.decode(best, TEST, nbest=True)),
            rescored={name: self._variants(combinations, name) for name in combinations.pools},
            ablation={
                features: Ablation(
                    all_schemes=self._rescored(combinations.ablation(features)),
                    best_schemes=self._if_run(combinations.ablation_of_best(features)),
                )
                for features in combinations.feature_sets
            },
            privileged={
                name: self._joint(pooled.decode(TEST)) for name, pooled in combinations.pools.get(DRC, {}).items()
            },
            multi_source=joint.pop(MULTI_SOURCE, None),
            multi_source_by_kind=joint,
            drc_best_schemes=self._if_run(combinations.drc_of_best()),
            control=self._control(combinations) if self.config.control.models else None,
            decoders={scheme: self._joint(headline[scheme]) for scheme in schemes if headline[scheme].arguments["mix"]},
            long_control=self._long_control(headline, combinations.neural[0]) if self.config.control.epochs else None,
            significance=self._compare(headline, best),
            best_share_without_joint={name: shares.result(name).best_share for name in without_joint},
        )

    def _expected_bleu(self, combinations: Combinations, headline: Mapping[str, Step]) -> dict[str, float]:
        scores = {}
        for name, step in headline.items():
            if name in combinations.pools:
                tuned = read_json(self.file(step, TUNED_FILE), RescoringRecord, "step output")
                scores[name] = tuned.dev_before + (tuned.held_out_gain or 0)
            elif kind := combinations.multi_sources.get(name):
                scores[name] = self._bleu({RESCORING: self.decoders.multi_source(kind, RESCORING)})
            else:
                scores[name] = self._bleu({RESCORING: self.decoders.decode(name, RESCORING)})
        return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0] in combinations.pools, pair[0])))

    def file(self, step: Step, name: str) -> Path:
        return self.root / step.key / name

    def _output(self, step: Step) -> Sequence[str]:
        return read_lines(self.file(step, OUTPUT_FILE))

    def _bleu(self, steps: Mapping[str, Step]) -> float:
        """Of these parts together."""
        sums = [
            self.metric.output_sums(Texts.of(self._output(step)), self.decoders.corpus[part].targets, jobs=1)
            for part, step in steps.items()
        ]
        return float(self.metric.score(np.sum(sums, axis=0)))

    def _test_bleu(self, step: Step) -> float:
        return self._bleu({TEST: step})

    def _statistics(self, scheme: str) -> SchemeStatistics:
        return read_json(self.file(self.decoders.statistics(scheme), STATISTICS_FILE), SchemeStatistics, "step output")

    def _learning_curve(self) -> list[CurvePoint]:
        curve = self.config.learning_curve
        return [
            CurvePoint(
                percent=percent,
                pairs=len(self.decoders.corpus[TRAIN].sample(percent, self.config.seed)),
                bleu={
                    scheme: self._test_bleu(self.decoders.curve(scheme, percent))
                    for scheme in self.decoders.curve_names()
                },
            )
            for percent in (sorted(curve.percents) if curve.schemes else ())
        ]

    def _oracle(self, nbest: bool) -> OracleResult:
        lists = {name: self.file(self.decoders.decode(name, TEST, nbest), LIST_FILE) for name in self.decoders.members}
        oracle = find_oracle(
            lists,
            self.references,
            tokenize=self.config.data.tokenize,
            lowercase=self.decoders.lowercase,
            input_format="moses",
            jobs=1,
        )
        return OracleResult(bleu=oracle.score, shares=oracle.shares)

    def _rescored(self, step: Step) -> RescoredResult:
        return RescoredResult(
            **dict(read_json(self.file(step, TUNED_FILE), RescoringRecord, "step output")), bleu=self._test_bleu(step)
        )

    def _if_run(self, step: Step | None) -> RescoredResult | None:
        return self._rescored(step) if step else None

    def _variants(self, combinations: Combinations, name: str) -> Variants:
        return Variants(plain=self._rescored(combinations.plain(name)), forced=self._if_run(combinations.forced(name)))

    def _joint(self, decoding: Step) -> JointResult:
        mix = read_mix(self.file(decoding.arguments["mix"], MIX_FILE))
        return JointResult(
            weights={model.name: model.weight for model in mix.models if model.weight is not None},
            word_reward=mix.search.get("word_reward", 0),
            dev_start=mix.dev_scores[0],
            dev_tuned=max(mix.dev_scores),
            bleu=self._test_bleu(decoding),
        )

    def _control(self, combinations: Combinations) -> ControlResult:
        joint = {name: combinations.control_joint(name) for name in combinations.ensembles}
        roc = {name: combinations.control_roc(name) for name in combinations.ensembles}

        def ensemble(name: str) -> Ensemble:
            return Ensemble(
                members={member: self._test_bleu(step) for member, step in combinations.control_members(name).items()},
                joint_bleu=self._test_bleu(joint[name]),
                roc_bleu=self._test_bleu(roc[name]),
            )

        return ControlResult(
            scheme=combinations.neural[0],
            seeds=ensemble("seeds"),
            schemes=ensemble("schemes"),
            joint=self._compare(joint, "seeds"),
            roc=self._compare(roc, "seeds"),
        )

    def _long_control(self, headline: Mapping[str, Step], scheme: str) -> LongControl:
        from nbest.nmt.model import ModelRecord
        from nbest.nmt.settings import RECORD_FILE
        from nbest.nmt.training.loop import since_best

        name, output = long_name(scheme), self.decoders.long(scheme, TEST)
        folder = model_folder(self.root / self.decoders.long_model(scheme).key)
        history = read_json(folder / RECORD_FILE, ModelRecord, "translation model").history
        stale = since_best(history)
        others = {key: step for key, step in headline.items() if key == scheme or key not in self.decoders.members}
        return LongControl(
            name=name,
            updates=history[-1].update,
            best_update=history[-1 - stale].update,
            stopped_improving=stale >= self.config.control.patience,
            dev_bleu=self._bleu({part: self.decoders.long(scheme, part) for part in (STOPPING, RESCORING)}),
            decoder=self._joint(output),
            significance=self._compare({name: output, **others}, name),
        )

    def _compare(self, steps: Mapping[str, Step], baseline: str) -> ComparisonRecord:
        pool = Pool.merge({name: SystemList.of(self._output(step)) for name, step in steps.items()})
        return compare_corpus(Corpus(pool, tuple(steps), self.references), self.metric, baseline, jobs=1)
