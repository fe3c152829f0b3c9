"""Check and time pretraining, retraining and a large forecast on a CUDA device and on the processor.

    python benchmarks/gpu.py

Each job is done once at a small size, and then twice against the clock with the same seed. The exit status is 0 only if
every check passes. With no GPU it is 1, unless `--cpu-only` asks for the half that needs none.
"""

import argparse
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from speed.inputs import figures
from speed.measuring import print_markdown

import footfall
from footfall.lightning_module import model
from footfall.lightning_module.pretraining import PretrainingRecipe, pretrain

TORCH_DEVICES = {"cpu": "cpu", "gpu": "cuda"}
RETRAINED = 366  # series, as in the Tourism competition. More do not make retraining longer
TOLERANCE = 0.01  # the mean relative difference between two devices' forecasts, whose sums are rounded differently
FIRST_MONTH = 12 * (2015 - 1970)


def values_of(count):
    return figures(count, seed=0).pivot(index="series", columns="month", values="value").to_numpy(float)


def pretraining(steps, accelerator):
    with TemporaryDirectory() as folder:
        pretrain(out := Path(folder, "weights.safetensors"), PretrainingRecipe(steps=steps), (), {}, accelerator)
        return out.read_bytes()


def retraining(values, accelerator):
    return model.Model.shipped().retrained(values, FIRST_MONTH, 0, accelerator).weights()


def forecast(history, accelerator):
    """As footfall makes it: only the retraining is on the device."""
    return footfall.forecast(history, accelerator=accelerator).forecast.to_numpy()


def inference(values, accelerator):
    """Not what footfall does, but what it would gain if the networks also predicted on the device."""
    with networks_on(TORCH_DEVICES[accelerator]):
        return predicted(model.Model.shipped(), values)


def predicted(network, values):
    return network.predict(values, FIRST_MONTH, 12).quantiles


@contextmanager
def networks_on(device):
    """The shipped networks take their inputs to the device, and bring their answers back."""

    def there(_, inputs):
        return (inputs[0]._make(tensor.to(device) for tensor in inputs[0]),)

    def back(_, __, outputs):
        return tuple(tensor.cpu() for tensor in outputs)

    with ExitStack() as stack:
        for network in model._shipped():
            stack.callback(network.to(device).cpu)
            stack.enter_context(network.register_forward_pre_hook(there))
            stack.enter_context(network.register_forward_hook(back))
        yield


def twice(job, given, accelerator):
    """The result, whether the second was the same to the last bit, and the shorter time."""
    results, seconds = [], []
    for _ in range(2):
        began = time.perf_counter()
        results.append(
            job(given, accelerator)
        )  # each ends with its result on the processor, so the device has finished
        seconds.append(time.perf_counter() - began)
    return results[0], bytes(results[0]) == bytes(results[1]), min(seconds)


def agree(one, other):
    return bool(np.abs(one - other).sum() <= TOLERANCE * np.abs(other).sum())


def weights_checks(results, accelerator):
    """Whether weights from this device work on the processor, and the processor's on it."""
    values, own, cpu = values_of(RETRAINED), results[accelerator], results["cpu"]
    pretrained = predicted(model.Model(model.pretrained(own[pretraining])[0]), values)
    retrained, reference = (predicted(model.Model.load(made[retraining]), values) for made in (own, cpu))
    return {
        "pretrained weights load on the processor and forecast": bool(np.isfinite(pretrained).all()),
        "retraining changes the weights": own[retraining] != model.Model.shipped().weights(),
        "retrained weights forecast on the processor as its own do": agree(retrained, reference),
        "the large forecast is the processor's": agree(own[forecast], cpu[forecast]),
        "the shipped weights predict here as on the processor": agree(own[inference], cpu[inference]),
    }


def main(accelerators, steps, series):
    jobs = {
        f"Pretraining, {steps:,} steps": (pretraining, 2, steps),
        f"Retraining on {RETRAINED} series": (retraining, values_of(2), values_of(RETRAINED)),
        f"Retraining and forecasting {series:,} series": (forecast, figures(2, 0), figures(series, 0)),
        "Predicting those, with the networks on the device too": (inference, values_of(2), values_of(series)),
    }
    results, seconds, checks = {one: {} for one in accelerators}, {name: {} for name in jobs}, {}
    for accelerator in accelerators:
        for name, (job, small, given) in jobs.items():
            job(small, accelerator)
            results[accelerator][job], repeated, seconds[name][accelerator] = twice(job, given, accelerator)
            checks[f"{accelerator}: {name}: one seed gives one result"] = repeated
            print(f"{accelerator}: {name}: {seconds[name][accelerator]:.2f} s", file=sys.stderr, flush=True)
        checks |= {f"{accelerator}: {name}": passed for name, passed in weights_checks(results, accelerator).items()}
    print_markdown(
        {"": name, **{f"{one.upper()}, s": f"{taken:.2f}" for one, taken in times.items()}}
        | ({"Faster": min(times, key=times.get).upper()} if len(times) > 1 else {})
        for name, times in seconds.items()
    )
    print_markdown({"Check": name, "Result": "passed" if passed else "FAILED"} for name, passed in checks.items())
    return all(checks.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cpu-only", action="store_true", help="everything but the device")
    parser.add_argument("--steps", type=int, default=300, help="of pretraining")
    parser.add_argument("--series", type=int, default=20_000, help="in the large forecast")
    options = parser.parse_args()
    if options.cpu_only:
        print("No GPU is used, so nothing below is a GPU's figure.")
    elif torch.cuda.is_available():
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    else:
        sys.exit(
            f"PyTorch {torch.__version__} finds no CUDA device, so nothing was measured. "
            "Use a machine with one and PyTorch's CUDA build, or give --cpu-only."
        )
    if not main(["cpu"] if options.cpu_only else ["cpu", "gpu"], options.steps, options.series):
        sys.exit("A check failed.")
