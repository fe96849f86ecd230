import asyncio
import json
import traceback
from base64 import b64encode
from pathlib import Path

import pytest
import yaml

import poolwright
from poolwright import AsyncCluster, Cluster, Snapshot

SECRET = "hunter2-do-not-tell"
JWT = "eyJhbGciOiJSUzI1NiJ9.e30.hunter2"
TEXT = f"apiVersion: v1\nkind: Config\nusers:\n- name: me\n  user:\n    token: {SECRET}\n"
SERVER = "https://127.0.0.1:1"


@pytest.fixture(scope="module")
def kubeconfig(shop):
    return json.loads(shop().read_text())


@pytest.fixture
def login(kubeconfig):
    cluster = kubeconfig["clusters"][0]["cluster"]
    return {"server": cluster["server"], "certificate_authority": cluster["certificate-authority"]}


@pytest.fixture
def token(kubeconfig):
    return kubeconfig["users"][0]["user"]["token"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: Cluster(kubeconfig=TEXT),
        lambda: Cluster(kubeconfig=TEXT + "  - ]"),
        lambda: Cluster(kubeconfig=TEXT.replace("\n", " ")),
        lambda: Cluster(kubeconfig=Path(TEXT)),
        lambda: Cluster(kubeconfig=SECRET),
        lambda: Cluster(kubeconfig=[TEXT]),
        lambda: Cluster(kubeconfig={"users": SECRET}),
        lambda: Cluster(kubeconfig=TEXT, context=TEXT),
        lambda: Cluster(kubeconfig=TEXT, context=JWT),
        lambda: Cluster(concurrency=SECRET),
        lambda: Cluster(tokn=SECRET),
        lambda: Cluster(token=SECRET),
        lambda: Cluster(server=f"ftp://me:{SECRET}@127.0.0.1"),
        lambda: Cluster(server=SERVER, token=[SECRET]),
        lambda: Cluster(server=SERVER, token=f"{SECRET}\n{SECRET}"),
        lambda: Cluster(server=SERVER, certificate_authority=JWT),
        lambda: Cluster(server=SERVER, certificate_authority=f"-----BEGIN KEY-----\n{SECRET}"),
        lambda: Cluster(server=SERVER, request_timeout=JWT),
        lambda: Snapshot.load(TEXT),
        lambda: Snapshot.parse(TEXT, pool_label=TEXT),
        lambda: Snapshot.parse(TEXT + "  - ]"),
        lambda: poolwright.parse_quantity(TEXT),
        lambda: poolwright.parse_kubelet_config(json.dumps(TEXT)),
        lambda: poolwright.rank_priorities("", groups=SECRET),
    ],
)
def test_no_error_repeats_a_credential(call):
    with pytest.raises(poolwright.InputError) as caught:
        call()
    said = [*traceback.format_exception_only(caught.value), repr(vars(caught.value))]
    assert "hunter2" not in "".join(said)


def test_a_kubeconfig_in_base64_is_not_repeated():
    encoded = b64encode(TEXT.encode()).decode()
    with pytest.raises(poolwright.InputError, match="may be a credential") as caught:
        Cluster(kubeconfig=encoded)
    assert encoded[-20:] not in str(caught.value)


def test_a_kubeconfig_may_be_a_mapping_text_or_bytes(kubeconfig, login):
    text = yaml.safe_dump(kubeconfig)
    for form in [kubeconfig, json.dumps(kubeconfig), text, "\ufeff" + text, text.encode()]:
        cluster = Cluster(kubeconfig=form)
        assert len(cluster.pools()["pools"]) == 3
        assert repr(cluster) == f"Cluster(server='{login['server']}', context='test')"


def test_a_server_an_authority_and_a_token(login, token):
    path = Path(login["certificate_authority"])
    server = login["server"].replace("https://", f"me:{SECRET}@")
    for authority in [path, path.read_text(), path.read_bytes(), b64encode(path.read_bytes())]:
        cluster = Cluster(server=server, certificate_authority=authority, token=token + "\n")
        assert len(cluster.pools()["pools"]) == 3
        assert (cluster.server, cluster.context) == (login["server"], None)
    with pytest.raises(poolwright.ClusterError, match="certificate"):
        Cluster(server=server, token=token).pools()
    with pytest.raises(poolwright.InputError, match="together"):
        Cluster(**login, context="test")


def test_a_token_callback_is_asked_again_when_its_token_is_refused(login, token):
    tokens = ["expired", token, token]
    cluster = Cluster(**login, token=lambda: tokens.pop(0))
    assert len(tokens) == 3
    assert (len(cluster.pools()["pools"]), len(tokens)) == (3, 1)
    assert (cluster.history()["operations"], tokens) == ([], [])


@pytest.mark.parametrize(
    ("callback", "cause"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: None, TypeError)]
)
def test_a_token_callback_that_fails_is_the_cause(login, callback, cause):
    with pytest.raises(poolwright.ClusterError, match="token callback") as caught:
        Cluster(**login, token=callback).pools()
    assert (caught.value.code, isinstance(caught.value.__cause__, cause)) == ("unauthorized", True)


def test_a_token_callback_may_be_a_coroutine(login, token):
    async def fetch():
        await asyncio.sleep(0)
        return token

    async def read_twice():
        cluster = await AsyncCluster.connect(**login, token=fetch)
        assert cluster.server == login["server"]
        return await asyncio.gather(cluster.pools(), cluster.pools())

    assert [len(it["pools"]) for it in asyncio.run(read_twice())] == [3, 3]
