"""`python -m footfall.demo.warm_up` compiles the model's loops, so that the first real forecast need not."""

from importlib.resources import files

from footfall.events import impact
from footfall.reading import read

if __name__ == "__main__":
    impact(read(str(files("footfall.demo") / "q_city.csv")), start="2020-01")
