"""`python -m footfall.run.warm_up` makes a run and throws it away, so that a real one has nothing to compile."""

from importlib.resources import files
from tempfile import TemporaryDirectory

from footfall.run.pipeline import Pipeline
from footfall.run.steps import Steps
from footfall.settings import Settings
from footfall.store import Store

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        settings = Settings(detect=False)
        pipeline = Pipeline(Steps(settings, Store(folder), dry_run=folder))
        for batch in pipeline.receive([str(files("footfall.demo") / "q_city.csv")]):
            pipeline.publish(pipeline.admit(batch))
