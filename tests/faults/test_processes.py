import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from mindgate.v1 import screening_pb2 as pb
from tests.faults.load import CALLS, ask, statuses, under_load
from tests.support import FORM, MINDGATE, PERSON, exported_repository, running_server, wait_until

pytestmark = pytest.mark.slow
blows = pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def victim():
    with running_server() as started:
        yield started


def strike(server, process, blow, model):
    """Calls to the model must fail, and then succeed again."""
    stub = server.stub()
    assert ask(stub, model).status == "OK"
    process.send_signal(blow)
    # Not DEADLINE_EXCEEDED, so the gateway noticed by itself.
    assert ask(stub, model).status in ("UNAVAILABLE", "NO_MODEL")
    wait_until(lambda: model in server.get("/readyz")[1])
    assert server.get("/readyz/gateway")[0] == 200
    wait_until(lambda: server.get("/readyz")[0] == 200, 120)
    assert ask(stub, model).status == "OK"
    assert is_gone(process)


@blows
@pytest.mark.parametrize("model", CALLS)
def test_one_model_recovers_while_the_other_serves(victim, blow, model):
    (triton,), (other,) = victim.processes("bin/tritonserver"), CALLS.keys() - {model}
    restarts = victim.metric("mindgate_model_restarts_total", model=model)
    with under_load(victim, (other,)) as outcomes:
        (backend,) = victim.processes(f"/{model}/")
        strike(victim, backend, blow, model)
    assert statuses(outcomes) == {"OK"}
    assert victim.processes("bin/tritonserver") == [triton]
    assert victim.metric("mindgate_model_restarts_total", model=model) == restarts + 1


@blows
def test_triton_itself_is_restarted(victim, blow):
    restarts = victim.metric("mindgate_triton_restarts_total")
    strike(victim, *victim.processes("bin/tritonserver"), blow, "dass21_cnn")
    assert victim.metric("mindgate_triton_restarts_total") == restarts + 1


def test_a_backend_comes_back_after_a_cleaner_has_removed_its_files(victim):
    shutil.rmtree(victim.triton_home / "backends")
    strike(victim, *victim.processes("/dass21_cnn/"), signal.SIGKILL, "dass21_cnn")


def test_a_frozen_backend_is_noticed_without_traffic(victim):
    (process,) = victim.processes("/model.savedmodel")
    process.suspend()
    wait_until(lambda: victim.get("/readyz")[0] == 503)
    wait_until(lambda: victim.get("/readyz")[0] == 200, 120)


@blows
def test_a_worker_is_replaced(victim, blow):
    (worker,) = victim.processes("mindgate.process.worker")
    worker.send_signal(blow)
    wait_until(lambda: victim.get("/readyz") == (503, "not ready: no_worker\n"))
    wait_until(lambda: is_gone(worker))
    assert victim.stub().ScoreDass21(FORM, wait_for_ready=True, timeout=30).stress.score == 14
    assert victim.has_logged("was silent" if blow == signal.SIGSTOP else "died of signal 9")


def test_a_model_whose_files_were_damaged_goes_down_alone(repository):
    with running_server(f"--repository={repository}") as server:
        with under_load(server, ("text_bert",)) as outcomes:
            for path in repository.glob("dass21_cnn/*/model.savedmodel/saved_model.pb"):
                path.write_bytes(b"damaged")
            server.processes("/dass21_cnn/")[0].kill()
            wait_until(lambda: server.has_logged("dass21_cnn", "is refused", "damaged"))
            seen = len(outcomes)
            wait_until(lambda: len(outcomes) > seen + 200)
        assert statuses(outcomes) == {"OK"}
        assert server.metric("mindgate_triton_restarts_total") == 0


def test_nothing_outlives_a_killed_server_even_a_frozen_backend():
    with running_server() as server:
        processes, folder = server.processes(), server.triton_home.parent
        files = [folder, *Path("/dev/shm").glob(f"{folder.name}-*")]
        server.processes("/model.pt")[0].suspend()
        server.process.kill()
        wait_until(lambda: all(map(is_gone, processes)), 10)
    assert len(files) > 1
    assert not any(path.exists() for path in files)


def test_sigterm_to_every_process_finishes_every_accepted_call():
    with running_server() as server, under_load(server) as outcomes:
        processes, stub = server.processes(), server.stub()
        person = pb.AssessTextRequest(answers=[answer * 4 for answer in PERSON.answers])
        long = stub.BatchAssessText.future(pb.BatchAssessTextRequest(requests=[person] * 64))
        wait_until(lambda: server.metric("mindgate_queued_work") > 5000)
        for process in (server.process, *processes):  # as systemd does
            process.terminate()
        assert [row.HasField("response") for row in long.result().results] == [True] * 64
        assert server.process.wait(30) == 0
        audited = [record["status"] for record in server.records() if "caller" in record]
    seen = [outcome.status for outcome in outcomes]
    assert set(audited) == {"OK"}
    # The others never reached the server. One that crosses the request to reconnect is cancelled.
    assert set(seen) - {"CANCELLED"} == {"OK", "UNAVAILABLE"}
    assert seen.count("CANCELLED") <= 3
    assert seen.count("OK") + 1 == audited.count("OK")
    assert all(map(is_gone, processes))


@pytest.mark.parametrize(
    ("mount", "advice"),
    [("size=1m none /dev/shm", "--shm-size"), ('noexec none "$TMPDIR"', "Set TMPDIR")],
)
def test_a_folder_that_triton_cannot_use_is_named_and_no_model_is_blamed(tmp_path, mount, advice):
    apart = ["unshare", "--map-root-user", "--mount", "env", f"TMPDIR={tmp_path}"]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("this user cannot have mounts of their own")
    serve = [MINDGATE, "serve", "--port=0", "--admin-port=0", "--repository", exported_repository()]
    command = [*apart, "sh", "-c", f'mount -t tmpfs -o {mount} && exec "$@"', "sh", *serve]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert advice in done.stderr
    assert "export" not in done.stderr
