"""A worker's Prometheus metrics. They live in shared files, which the supervisor adds up."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

REQUESTS = Counter("mindgate_requests", "Calls that have ended.", ["method", "status"])
REQUEST_SECONDS = Histogram(
    "mindgate_request_seconds",
    "Time to answer a call that succeeded.",
    ["method"],
    buckets=_SECONDS,
)
STAGE_SECONDS = Histogram(
    "mindgate_stage_seconds",
    "Time in prepare, queue, infer and interpret.",
    ["model", "stage"],
    buckets=_SECONDS,
)
BATCH_ROWS = Histogram(
    "mindgate_batch_rows",
    "Forms or text windows in one call to Triton.",
    ["model"],
    buckets=[2**power for power in range(11)],
)
QUEUED_WORK = Gauge(
    "mindgate_queued_work",
    "Forms or characters admitted and not yet answered, or bytes waiting for the gateway.",
    ["model"],
    multiprocess_mode="livesum",
)
QUEUE_CAPACITY = Gauge(
    "mindgate_queue_capacity",
    "The queued work at which calls are refused.",
    ["model"],
    multiprocess_mode="livesum",
)
REPLICAS_UP = Gauge(
    "mindgate_replicas_up",
    "Tritons on which the model answers, for the worker that sees fewest.",
    ["model"],
    multiprocess_mode="livemin",
)
SCREENINGS = Counter("mindgate_screenings", "People given a priority.", ["priority"])
UNREAD = Counter("mindgate_unread", "Forms or texts that a model was down or late for.", ["model"])
ASSESSMENTS = Counter("mindgate_assessments", "People whose text was assessed.")
ABSTENTIONS = Counter("mindgate_abstentions", "People given no estimate.", ["reason"])
RISK_FLAGS = Counter("mindgate_risk_flags", "Risk flags raised.", ["source"])
