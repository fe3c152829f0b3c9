# Deployments for work pools. On one machine, `footfall serve` is enough.
#
#   prefect work-pool create footfall-cpu --type process
#   prefect work-pool create footfall-gpu --type process
#   prefect deploy --prefect-file deployments/prefect.yaml --all --no-prompt
#   FOOTFALL_CONFIG=/etc/footfall/footfall.toml prefect worker start --pool footfall-cpu --limit 1
#
# Workers import the installed package, so no code is pulled. They run each flow in a temporary folder:
# give FOOTFALL_CONFIG, or FOOTFALL_STORE and FOOTFALL_INBOX, as absolute paths or s3:// addresses.
name: footfall
pull: []

definitions:
  # The automations that catch killed runs find them by this tag, which must equal the `name` setting.
  tags: &tags [footfall]
  job: &job
    env:
      DO_NOT_TRACK: "1"
      PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30"
      PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  cpu: &cpu
    name: footfall-cpu
    job_variables: *job
  gpu: &gpu
    name: footfall-gpu
    job_variables: *job
  # Offices publish on no fixed day, so the inbox is looked at daily; only new figures start a monthly run.
  # Keep the time zone equal to the `timezone` setting.
  daily: &daily
    cron: "0 6 * * *"
    timezone: UTC

deployments:
  - name: footfall-monthly
    entrypoint: footfall.flows.monthly.monthly
    tags: *tags
    work_pool: *cpu
    schedules: [*daily]

  - name: footfall-backfill
    entrypoint: footfall.flows.backfill.backfill
    tags: *tags
    work_pool: *cpu

  # To train on a GPU every month, move `schedules` here.
  - name: footfall-monthly-gpu
    entrypoint: footfall.flows.monthly.monthly
    tags: *tags
    work_pool: *gpu
    parameters:
      flags: { accelerator: gpu }

  - name: footfall-backfill-gpu
    entrypoint: footfall.flows.backfill.backfill
    tags: *tags
    work_pool: *gpu
    parameters:
      flags: { accelerator: gpu }
