# From the repository's root:  docker build -f deployments/Dockerfile -t footfall .
# For a GPU, add:              --build-arg TORCH_INDEX=https://pypi.org/simple
FROM python:3.11-slim

ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV DO_NOT_TRACK=1 \
    NUMBA_CACHE_DIR=/home/footfall/.cache/numba \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PYTHONUNBUFFERED=1

WORKDIR /source
COPY constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX" torch \
    && pip install --no-cache-dir --constraint constraints.txt setuptools

COPY pyproject.toml README.md LICENSE ./
COPY src src
COPY expectations expectations
COPY flows flows
COPY lightning_module lightning_module
COPY tasks tasks
RUN pip install --no-cache-dir --constraint constraints.txt --no-build-isolation . \
    && useradd --create-home --uid 1000 footfall
COPY deployments/prefect.yaml /etc/footfall/prefect.yaml

USER 1000
WORKDIR /home/footfall
# A new volume takes its owner from the folder that it covers.
RUN mkdir -m 700 .footfall && python -m footfall.run.warm_up
CMD ["footfall", "--help"]
