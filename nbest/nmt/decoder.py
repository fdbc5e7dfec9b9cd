"""Neural models behind the `Decoder` interface. PyTorch loads only when a model is trained or opened."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from nbest.compute.arrays import Floats, Ints
from nbest.decoders.base import Decoder, DecoderOptions, check_privileged
from nbest.decoders.mix import Mix, TrainedModel, Weights
from nbest.decoders.training import Training
from nbest.errors import log, require_extra
from nbest.files.reading import FilePath
from nbest.files.schema import validate
from nbest.nmt.settings import CHECKPOINT_FILE, LARGEST_REWARD, RECORD_FILE, NmtSettings, SearchSettings, length_penalty
from nbest.pool.pool import SystemList

REWARD = "word reward"


class NeuralDecoder(Decoder):
    """The weights are each model's share of the mixture, and the word reward."""

    record_files = (RECORD_FILE, CHECKPOINT_FILE)
    data_files = (
        *("*.safetensors", "*.spm", "*config.json", "*.index.json", "*token*.json", "*vocab*.json"),
        *("pytorch_model*.bin", "*.model", "merges.txt", "vocab.txt"),
    )
    settings = NmtSettings
    flags = (
        *("--target-vocab", "--privileged", "--beam", "--length-penalty", "--word-reward", "--max-length-ratio"),
        *("--max-length-extra", "--prefix", "--source-language", "--target-language"),
    )
    shared_columns = ("logprob", "pertoken", "distortion", "coverage", "length")
    extra, decodes_jointly, tuning_rounds, tuning_nbest = "nmt", True, 3, 10

    def __init__(self, models: Sequence[TrainedModel], options: DecoderOptions) -> None:
        from nbest.nmt.decoding import check_joint

        super().__init__(models, options)
        check_joint(self.models)
        chosen = {name: getattr(options, name, None) for name in SearchSettings.model_fields}
        self.search = validate(SearchSettings, {k: v for k, v in chosen.items() if v is not None}, "search")

    @classmethod
    def train(cls, training: Training, folder: Path) -> None:
        from nbest.nmt.training import train
        from nbest.nmt.vocabulary import Vocabulary

        model = train(
            training.corpus,
            training.dev,
            folder,
            training.dev_score,
            scheme=training.scheme,
            lowercase=training.lowercase,
            target_vocabulary=Vocabulary.load(training.target_vocab) if training.target_vocab else None,
            settings=training.settings,
            seed=training.seed,
            threads=training.jobs,
            device=training.device,
        )
        log.info(f"{folder}: dev BLEU {max(entry.dev_score for entry in model.history):.2f} with greedy search")

    @classmethod
    def load(cls, folder: FilePath, options: DecoderOptions) -> TrainedModel:
        require_extra("nmt")
        from nbest.nmt.loading import load_model

        languages = options.source_language, options.target_language
        return load_model(folder, options.device, options.prefix or "", *languages)

    def mixture_weights(self) -> list[str]:
        from nbest.nmt.decoding import model_columns

        return model_columns(self.models) if len(self.models) > 1 else ["logprob"]

    def default_weights(self) -> Weights:
        return dict.fromkeys(self.mixture_weights(), 1 / len(self.models)) | {REWARD: self.search.word_reward}

    def starting_weights(self) -> Weights:
        """With a privileged scheme, tuning starts from that scheme's model alone."""
        if (privileged := self.options.privileged) is None:
            return self.default_weights()
        check_privileged(privileged, [model.scheme for model in self.models])
        chosen = [model.scheme == privileged for model in self.models]
        shares = [is_chosen / sum(chosen) for is_chosen in chosen]
        return self.default_weights() | dict(zip(self.mixture_weights(), shares, strict=True))

    def translate(self, lines: Sequence[str], weights: Weights, nbest: int = 1, features: bool = True) -> SystemList:
        from nbest.nmt.decoding import model_columns, translate

        self.search = self.search.model_copy(update={"nbest": nbest})
        reward = min(max(weights[REWARD], -LARGEST_REWARD), LARGEST_REWARD)
        shares = [(model, weights[name]) for model, name in zip(self.models, self.mixture_weights(), strict=True)]
        if not self.options.model_columns:  # a model without weight then has nothing to add
            shares = [(model, share) for model, share in shares if share]
        models = [model for model, _ in shares]
        lists = translate(
            models,
            lines,
            self.search.with_reward(reward),
            weights=[share for _, share in shares],
            privileged=self.options.privileged,
            features=features,
            threads=self.options.jobs,
        )
        left_out = [] if self.options.model_columns else model_columns(models)
        return replace(lists, columns={name: values for name, values in lists.columns.items() if name not in left_out})

    def forced_scores(self, sources: Sequence[str], targets: Sequence[str]) -> tuple[Floats, Ints]:
        from nbest.nmt.scoring import score_pairs

        (model,) = self.models
        return score_pairs(model, sources, targets, self.options.jobs)

    def tuning_features(self, lists: SystemList) -> Mapping[str, Floats]:
        """With the length penalty inside the features, their weighted sum is the score that the search ranks by."""
        columns = {name: lists.columns[name] for name in self.mixture_weights()} | {REWARD: lists.columns["length"]}
        penalty = length_penalty(lists.columns["length"], self.search.length_penalty)
        return {name: values / penalty for name, values in columns.items()}

    def with_weights(self, mix: Mix, weights: Weights) -> Mix:
        shares = {m.checksum: weights[name] for m, name in zip(self.models, self.mixture_weights(), strict=True)}
        models = [model.model_copy(update={"weight": shares[model.checksum]}) for model in mix.models]
        reward = min(max(weights[REWARD], -LARGEST_REWARD), LARGEST_REWARD)
        return mix.model_copy(update={"models": models, "search": dict(self.search.with_reward(reward))})

    def weights_from(self, mix: Mix) -> Weights:
        tuned = validate(SearchSettings, mix.search, "search")
        if tuned.length_penalty != self.search.length_penalty:
            log.warning(
                f"the weights were tuned with --length-penalty {tuned.length_penalty:g}, "
                f"not {self.search.length_penalty:g}"
            )
        shares = {model.checksum: model.weight or 0.0 for model in mix.models}
        weights = {name: shares[m.checksum] for m, name in zip(self.models, self.mixture_weights(), strict=True)}
        return weights | {REWARD: tuned.word_reward if self.options.word_reward is None else self.options.word_reward}
