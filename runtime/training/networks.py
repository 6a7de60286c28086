"""Taking a network through both stages, with its learning curve and its checkpoints."""

from itertools import islice
from statistics import fmean

import msgspec
from attrs import asdict

from genc.compiler.plans.plan import Plan
from genc.runtime.decoding.calibration import Calibration, Logistic
from genc.runtime.devices import device_for
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.building import assemble_network, extended, survey
from genc.runtime.models.model import Network
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tuples import Ranked
from genc.runtime.text.forms import in_nfc
from genc.runtime.training.defaults import generated_count
from genc.runtime.training.gate import Tally
from genc.runtime.training.loop import Schedule, State, seed_torch, train
from genc.runtime.training.monitor import Monitor
from genc.runtime.training.optimiser import Optimiser
from genc.runtime.training.outcome import Measurement
from genc.runtime.training.stages import Stage, Stages
from genc.runtime.tuning import state as saved

_SURVEYED, _SURVEYED_CHARACTERS = 20_000, 4_000_000
"""The most generated text that is read for a model's vocabulary."""

_DEV_ON_CURVE = 200

_RAMP = 0.1
"""Full steps under an untrained head would wreck what a pretrained network knows."""

_FINE_TUNED = Calibration(Logistic(0.6, -0.8), Logistic(0.6, -0.8), least_span=0.3)
"""A network that is fine-tuned on few examples is too sure of itself, by about this much."""


class NetworkTraining:
    def __init__(
        self,
        plan: Plan,
        stages: Stages,
        seed: str,
        monitor: Monitor,
        blueprint: Blueprint | None = None,
    ) -> None:
        """Two trainings with one seed and one `blueprint` start from the same weights."""
        assert plan.task
        self.plan, self.stages, self.seed, self.monitor = plan, stages, seed, monitor
        self.task_plan = plan.task
        self.held_out: list[Prediction] = []
        """For dev, from the end of the early stage, before calibration."""
        self.blueprint = blueprint or self._survey(stages.early)
        seed_torch(seed)
        model = assemble_network(self.blueprint).to(device_for(self.plan.model)).train()
        self.dev_error = 1.0
        """The mean chance, at that time, of missing a dev example's target."""
        self.state = State(Optimiser(model, plan.train))
        self.schedule = Schedule(plan.train, _RAMP if plan.model.is_fine_tuned else 0)

    @property
    def model(self) -> Network:
        return self.state.optimiser.model

    def run(self) -> None:
        if checkpoint := self.monitor.resume():
            self._restore(checkpoint)
        for pause in self.schedule.pauses:
            if self.state.step < pause:
                if self.state.step == self.schedule.refit:
                    self._extend()
                self._train(
                    self.stages.early if pause <= self.schedule.refit else self.stages.late, pause
                )
                self.monitor.save(self._checkpoint)
        task = get_task(self.task_plan)
        prior = _FINE_TUNED if self.plan.model.is_fine_tuned else Calibration()
        self.model.calibration = prior.fitted(self.held_out, self.stages.dev, task)

    def _train(self, stage: Stage, until: int) -> None:
        state, losses = self.state, []
        for loss in islice(
            train(state, stage.mixture, self.schedule, self.seed), until - state.step
        ):
            losses.append(loss)
            self.monitor.report(state.step, self.schedule.total, loss, state.curve, stage.generated)
        state.curve.append(Measurement(until, fmean(losses), self._dev(), stage.generated.weights))

    def _dev(self) -> float | None:
        if self.state.step > self.schedule.refit:
            return None
        is_last = self.state.step == self.schedule.refit
        dev = self.stages.dev[:: 1 if is_last else 1 + len(self.stages.dev) // _DEV_ON_CURVE]
        self.held_out = self.model.predict_raw(dev)
        if is_last and self.plan.model.is_fine_tuned:
            normal = [in_nfc(example)[0] for example in dev]
            self.dev_error = 1 - self.model.log_likelihoods(normal).exp().mean().item()
        return get_task(self.task_plan).score(self.held_out, dev)

    def _survey(self, stage: Stage) -> Blueprint:
        count = min(_SURVEYED, generated_count(self.plan, stage.share))
        generated = stage.generated.gate.preview(stage.generated.pool(count, _SURVEYED_CHARACTERS))
        return survey(self.task_plan, self.plan.model, stage.real, generated)

    def _extend(self) -> None:
        """Only now, when dev has been scored, does the model get dev's words and labels."""
        blueprint = extended(self.model.blueprint, self.stages.late.real)
        if blueprint != self.model.blueprint:
            seed_torch(f"{self.seed}/extended")
            larger = assemble_network(blueprint).to(device_for(self.plan.model)).train()
            self.state.optimiser = self.state.optimiser.continued(larger)

    def _checkpoint(self) -> saved.State:
        state, generated = self.state, self.stages.early.generated
        return {
            "parameters": state.optimiser.parameters,
            "optimizer": state.optimiser.optimizer.state_dict(),
            "curve": state.curve,
            "held_out": self.held_out,
            "dev_error": self.dev_error,
            "tally": generated.gate.tally,
            "method": generated.method and generated.method.state(),
        }

    def _restore(self, checkpoint: saved.State) -> None:
        state, generated = self.state, self.stages.early.generated
        state.curve = msgspec.convert(checkpoint["curve"], list[Measurement])
        state.step = state.curve[-1].step
        if state.step > self.schedule.refit:
            self._extend()
        self.model.load_state_dict(checkpoint["parameters"], strict=False)
        state.optimiser.optimizer.load_state_dict(checkpoint["optimizer"])
        self.held_out = msgspec.convert(checkpoint["held_out"], list[Ranked])
        self.dev_error = checkpoint["dev_error"]
        tally = msgspec.convert(checkpoint["tally"], Tally)
        for name, value in asdict(tally, recurse=False).items():
            setattr(generated.gate.tally, name, value)
        if generated.method:
            generated.method.restore(checkpoint["method"])
