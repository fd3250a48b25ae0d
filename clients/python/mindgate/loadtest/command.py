"""`mindgate loadtest`."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import typer
from google.protobuf import json_format

from mindgate.client import DEFAULT_TARGET, Client, Connection, MindgateError, responses
from mindgate.client import options as server
from mindgate.client.results import Instrument
from mindgate.core import limits
from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.loadtest import display, files, options, record, samples, sizing
from mindgate.loadtest.calls import (
    LIST_INSTRUMENTS,
    form_calls,
    mix,
    screen_calls,
    sittings,
    text_calls,
)
from mindgate.loadtest.http_channel import HttpChannel
from mindgate.loadtest.options import Input
from mindgate.loadtest.plan import Callers, Load, Plan, Rate
from mindgate.loadtest.results import Result
from mindgate.loadtest.runner import run
from mindgate.loadtest.sweep import Step, Target, best, sweep
from mindgate.tables.options import DEFAULTS, Only, Panel, TableOptions, with_table_options
from mindgate.v1 import screening_pb2 as pb

_CALLERS = 8
_MOST_ROWS = {Input.FORMS: limits.MAX_BATCH_FORMS, Input.SCREEN: limits.MAX_BATCH_SITTINGS}
# A sweep's, in rows a second.
_FIRST_RATE = {Input.FORMS: 200.0, Input.TEXT: 4.0, Input.MIX: 40.0, Input.SCREEN: 40.0}


@with_table_options(Panel.FORMS, Panel.TEXT)
def loadtest(
    send: options.Send = None,
    text_share: options.TextShare = 0.1,
    batch: options.Batch = None,
    forms: options.FormsFile = None,
    interviews: options.TextFile = None,
    instruments: options.Instruments = None,
    callers: options.CallerCount = None,
    rate: options.PerSecond = None,
    duration: options.Duration = Plan.duration,
    warmup: options.Warmup = Plan.warmup,
    max_calls: options.MaxCalls = None,
    timeout: options.Timeout = Plan.timeout,
    connections: options.Connections = Plan.connections,
    processes: options.Processes = Plan.processes,
    http: options.Http = False,
    max_p99: options.MaxP99 = None,
    max_errors: options.MaxErrors = Target.error_percent,
    min_throughput: options.MinThroughput = None,
    sweeping: options.Sweep = False,
    size_for: options.SizeFor = None,
    admin: options.Admin = None,
    json_file: options.JsonFile = None,
    plot_file: options.PlotFile = None,
    target: server.Target = DEFAULT_TARGET,
    ca: server.Ca = None,
    cert: server.Cert = None,
    key: server.Key = None,
    plaintext: server.Plaintext = False,
    table: TableOptions = DEFAULTS,
) -> None:
    """Measure a running server's throughput and latency. Exits with 1 on a missed target."""
    if instruments and (forms or (send := send or Input.SCREEN) is not Input.SCREEN):
        raise UserError("--instrument invents forms for --input screen, and takes no --forms.")
    asked, send = send, _choose_input(send, forms, interviews, batch)
    if bool(size_for) != bool(admin):
        raise UserError("--size-for and --admin go together, as in --admin 127.0.0.1:9464.")
    sweeping = sweeping or bool(size_for)
    if callers and (rate or sweeping):
        raise UserError("--callers is a closed loop, and cannot go with --rate or --sweep.")
    if sweeping and max_p99 is None:
        raise UserError("--sweep and --size-for need a latency target, such as --max-p99 50.")
    if plot_file and not sweeping:
        raise UserError("--plot draws a sweep: add --sweep and --max-p99.")
    if plot_file:
        from mindgate.loadtest import plot

        plot.check_format(plot_file)
    connection = Connection(target, ca, cert, key, plaintext)

    if (forms or interviews) and not http:  # The file may hold a site's own questionnaires.
        with suppress(MindgateError), Client(**asdict(connection), timeout=timeout) as client:
            INSTRUMENTS.update(client.instruments())
    # With two files, the options for forms are the one's, and those for words the other's.
    for_forms = replace(table, answers=None, person=None) if interviews else table
    for_words = replace(table, items=None, not_items=None, dass42=False) if forms else table
    filled = files.read(forms, for_forms, Only.DASS21) if forms else None
    spoken = files.read(interviews, for_words, Only.TEXT) if interviews else None
    if spoken and not (files.has_words(spoken) or filled):
        filled, spoken = spoken, None
    people = files.text_requests(spoken) if spoken else samples.interviews()
    if filled and (send is Input.SCREEN or not files.has_dass(filled) or not forms):
        # Only Screen takes the other questionnaires.
        share = text_share if spoken or (asked and not files.has_words(filled)) else 0
        send = _choose_input(Input.SCREEN, forms, interviews, batch)
        calls = screen_calls(sittings(files.screen_requests(filled), people, share), batch)
    else:
        dass = files.form_requests(filled) if filled else samples.forms()
        match send:
            case Input.FORMS:
                calls = form_calls(dass, batch)
            case Input.TEXT:
                calls = text_calls(people, batch)
            case Input.MIX:
                calls = mix(form_calls(dass, batch), text_calls(people, batch), text_share)
            case Input.SCREEN:
                own = instruments and samples.filled(
                    _served(instruments, connection, http, timeout)
                )
                calls = screen_calls(sittings(own or dass, people, text_share), batch)
    plan = Plan(duration, warmup, max_calls, timeout, connections, processes, http)
    goal = Target(max_p99, max_errors, min_throughput)

    meter = sizing.Meter(admin) if admin else None

    def measure(load: Load) -> Result:
        with display.progress(plan) as show, meter.during(load) if meter else nullcontext():
            return run(connection, [load], plan, show)

    if sweeping:
        first_rate = rate or max(_FIRST_RATE[send] / (batch or 1), 4 / duration)
        steps = _sweep(lambda rate: measure(Rate(calls, rate)), first_rate, goal)
        outcome = _conclude(steps, goal)
        if meter and size_for and (sized := meter.size(steps, size_for)):
            display.print_sizing(sized)
            outcome["sizing"] = record.describe_sizing(sized)
        if plot_file:
            plot.draw(steps, goal, plot_file)
    else:
        callers = callers or _CALLERS
        result = measure(Rate(calls, rate) if rate else Callers(calls, callers))
        display.print_result(result)
        offered = {"rate": rate} if rate else {"callers": callers}
        outcome = offered | record.describe(result, goal.misses(result))
    if json_file:
        settings = {"input": send, "batch": batch, "plan": asdict(plan), "targets": asdict(goal)}
        record.write(json_file, settings | outcome)
    for miss in outcome["misses"]:
        print(f"Missed: {miss}.")
    raise typer.Exit(1 if outcome["misses"] else 0)


def _served(ids: list[str], connection: Connection, http: bool, timeout: float) -> list[Instrument]:
    if http:
        with HttpChannel(connection, []) as channel:
            reply = channel.ask(LIST_INSTRUMENTS, timeout)
        listed = responses.instruments(json_format.Parse(reply, pb.ListInstrumentsResponse(), True))
    else:
        with Client(**asdict(connection), timeout=timeout) as client:
            listed = client.list_instruments()
    known = {each.id: each for each in listed}
    if not known.keys() >= {*ids}:
        raise UserError(f"--instrument takes one of the server's: {', '.join(known)}.")
    return [known[id] for id in dict.fromkeys(ids)]


def _choose_input(
    send: Input | None, forms: Path | None, interviews: Path | None, batch: int | None
) -> Input:
    send = send or ((Input.MIX if forms else Input.TEXT) if interviews else Input.FORMS)
    if (forms and send is Input.TEXT) or (interviews and send is Input.FORMS):
        raise UserError(f"--input {send} would leave a file unused. Use --input mix for both.")
    most = _MOST_ROWS.get(send, limits.MAX_BATCH_PEOPLE)
    if batch and batch > most:
        raise UserError(f"--batch {batch:,} is past the limit of {most:,} for --input {send}.")
    return send


def _sweep(measure: Callable[[float], Result], first_rate: float, goal: Target) -> list[Step]:
    steps = []
    # A low step would miss the throughput target, which therefore holds for the best step alone.
    for step in sweep(measure, first_rate, replace(goal, throughput=None)):
        display.print_step(step)
        steps.append(step)
    return steps


def _conclude(steps: list[Step], goal: Target) -> dict[str, Any]:
    highest = best(steps)
    display.print_conclusion(steps)
    return {
        "highest_rate": highest and highest.rate,
        "steps": [{"rate": s.rate, **record.describe(s.result, s.misses)} for s in steps],
        "misses": goal.misses(highest.result) if highest else ["no rate met the target"],
    }
