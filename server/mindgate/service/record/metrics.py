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
UNREAD = Counter("mindgate_unread", "Forms or texts that went without their model.", ["model"])
SHADOW_SKIPPED = Counter(
    "mindgate_shadow_skipped", "People not shadowed, for want of spare capacity.", ["model"]
)
SHADOW_FAILURES = Counter(
    "mindgate_shadow_failures", "People whom a staged version failed on.", ["model", "version"]
)

# The rest count people's results, so only a `monitor.blocks.Block` may move them.
SCREENINGS = Counter("mindgate_screenings", "People given a priority.", ["priority"])
PEOPLE_READ = Counter("mindgate_people_read", "People with text of any kind.", ["version"])
PEOPLE_FLAGGED = Counter("mindgate_people_flagged", "Those with a flag.", ["version", "source"])
RISK_FLAGS = Counter("mindgate_risk_flags", "Risk flags raised.", ["version", "kind", "source"])
ASSESSMENTS = Counter("mindgate_assessments", "People whose interview was assessed.", ["version"])
ABSTENTIONS = Counter("mindgate_abstentions", "Those given no estimate.", ["version", "reason"])
UNFAMILIAR = Counter("mindgate_unfamiliar", "Those estimated from unfamiliar text.", ["version"])
POSITIVE_SCREENS = Counter(
    "mindgate_positive_screens", "Those with a positive screen.", ["version", "scale"]
)
ESTIMATED_SCORE = Histogram(
    "mindgate_estimated_score",
    "Estimates of PHQ-9 and GAD-7, in points.",
    ["version", "scale"],
    buckets=(2, 3, 4, 5, 6, 8, 10, 12, 15, 20),
)
SHADOW_PEOPLE = Counter(
    "mindgate_shadow_people", "People whom a staged version read too.", ["model", "version"]
)
SHADOW_CHANGES = {
    group: Counter(
        f"mindgate_shadow_{group}",
        f"People whose {what} a staged version has kept, lost or gained.",
        ["model", "version", label, "change"],
    )
    for group, label, what in (
        ("flags", "kind", "flag"),
        ("priorities", "priority", "priority"),
        ("screens", "scale", "positive screen"),
        ("abstentions", "reason", "abstention"),
        ("bands", "band", "estimated band"),
    )
}
SHADOW_SHIFT = Histogram(
    "mindgate_shadow_shift",
    "A staged version's estimate less the live one's, in points.",
    ["model", "version", "scale"],
    buckets=(-8, -4, -2, -1, -0.5, -0.1, 0.1, 0.5, 1, 2, 4, 8),
)
