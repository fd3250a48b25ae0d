import os

import pytest

from mindgate.client.options import Ca, Cert, Key, Plaintext, Target
from mindgate.core.errors import UserError
from mindgate.core.variables import check_variables, variable
from mindgate.process.settings import Settings
from tests.support import mindgate

KUBERNETES = {
    "MINDGATE_SERVICE_HOST": "10.0.0.7",
    "MINDGATE_SERVICE_PORT": "50051",
    "MINDGATE_SERVICE_PORT_GRPC": "50051",
    "MINDGATE_PORT": "tcp://10.0.0.7:50051",
    "MINDGATE_PORT_50051_TCP": "tcp://10.0.0.7:50051",
    "MINDGATE_PORT_50051_TCP_ADDR": "10.0.0.7",
    "MINDGATE_TRITON_SERVICE_HOST": "10.0.0.8",
    "MINDGATE_TRITON_PORT": "tcp://10.0.0.8:8001",
    "MINDGATE_ADMIN_PORT": "tcp://10.0.0.9:9464",
}


@pytest.mark.parametrize(
    ("given", "meant"),
    [("CRISIS_PHRASE", "CRISIS_PHRASES"), ("AUDITLOG", "AUDIT_LOG"), ("TLS_CRET", "TLS_CERT")],
)
def test_a_misspelt_variable_is_refused_with_the_right_name(monkeypatch, given, meant):
    monkeypatch.setenv(f"MINDGATE_{given}", "x")
    with pytest.raises(UserError, match=rf"MINDGATE_{given} is not .* mean MINDGATE_{meant}\?"):
        check_variables(Settings.model_fields)


def test_one_far_from_any_setting_is_only_named(monkeypatch):
    monkeypatch.setenv("MINDGATE_IMAGE_TAG", "7")
    (doubt,) = check_variables(Settings.model_fields)
    assert "MINDGATE_IMAGE_TAG is not a setting" in doubt


def test_the_clients_and_kubernetes_variables_change_nothing(monkeypatch):
    defaults = Settings()
    clients = [option.__metadata__[0] for option in (Target, Ca, Cert, Key, Plaintext)]
    for name, value in (KUBERNETES | {option.envvar: "x" for option in clients}).items():
        monkeypatch.setenv(name, value)
    assert not check_variables(Settings.model_fields)
    assert Settings() == defaults


@pytest.mark.parametrize(
    ("variables", "options", "said"),
    [
        ({"MINDGATE_CRISIS_PHRASE": "x"}, [], "Did you mean MINDGATE_CRISIS_PHRASES?"),
        ({"MINDGATE_WORKERS": "0"}, [], "MINDGATE_WORKERS: "),
        ({"MINDGATE_WORKERS": "1"}, ["--workers=0"], "--workers: "),
    ],
)
def test_serve_names_the_variable_or_option_at_fault(monkeypatch, variables, options, said):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    done = mindgate("serve", "--port=0", *options)
    assert done.returncode == 1
    assert said in done.stderr


@pytest.mark.parametrize(
    ("command", "given", "meant"),
    [
        (["export", "--model=other"], "PRECISON", "PRECISION"),
        (["rollback", "other"], "REPOSITRY", "REPOSITORY"),
    ],
)
def test_commands_that_change_a_repository_refuse_only_a_misspelt_variable(command, given, meant):
    serves = {variable(name): "" for name in Settings.model_fields}
    assert "must be" in mindgate(*command, env=os.environ | serves).stderr
    done = mindgate(*command, env=os.environ | {variable(given): "x"})
    assert f"Did you mean {variable(meant)}?" in done.stderr
