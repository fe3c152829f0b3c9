# From the repository's root:  docker build -f deployments/Dockerfile -t footfall .
# For a GPU, add:              --build-arg TORCH_INDEX=https://pypi.org/simple
FROM python:3.11-slim

ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PYTHONUNBUFFERED=1

RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" torch==2.13.0

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY expectations /source/expectations
COPY flows /source/flows
COPY lightning_module /source/lightning_module
COPY tasks /source/tasks
RUN pip install --no-cache-dir /source && useradd --create-home --uid 1000 footfall
COPY deployments/prefect.yaml /etc/footfall/prefect.yaml

USER footfall
WORKDIR /home/footfall
CMD ["footfall", "--help"]
