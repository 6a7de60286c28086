import pytest
from support.chat import ChatServer

from genc.dsl.diagnostics import GencError
from genc.runtime.endpoint import Reply, _key_for, open_endpoint

KEY = "key-0123456789"


def ask(endpoint, *texts):
    return endpoint.ask([[{"role": "user", "content": text}] for text in texts])


@pytest.fixture
def keyed(chat, monkeypatch):
    monkeypatch.setenv("GENC_LLM_URL", chat.url)
    monkeypatch.setenv("GENC_LLM_KEY", KEY + "\n")
    return open_endpoint(model="m")


def test_replies_are_cached_for_each_model_and_calls_are_capped(chat, monkeypatch):
    monkeypatch.setenv("GENC_LLM_MAX_CALLS", "2")
    chat.say("<think>hm</think>yes")
    endpoint = open_endpoint(chat.url, "m")
    assert ask(endpoint, "a", "b", "a") == [Reply("yes", True)] * 3
    ask(open_endpoint(chat.url + "/", "m"), "b")
    with pytest.raises(GencError, match="more than 2 calls"):
        ask(endpoint, "c")
    assert len(chat.requests) == 2
    ask(open_endpoint(chat.url, "other"), "a")
    assert len(chat.requests) == 3


def test_it_survives_a_rate_limit_a_time_out_and_a_dropped_connection(chat):
    chat.respond(429, Retry_After="0.01")
    chat.respond(None)
    chat.respond(200, '{"choices": [', Content_Length=99)
    chat.say("half", cut=True)
    endpoint = open_endpoint(chat.url, "m")
    endpoint.timeout = 0.5
    assert ask(endpoint, "a") == [Reply("half", False)]


def test_a_key_goes_to_its_own_server_alone_and_into_no_file(chat, keyed, monkeypatch, tmp_path):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Api-Key: secret\nAuthorization: secret")
    chat.say(f"you sent {KEY}")
    assert ask(keyed, "a") == [Reply("you sent [key]", True)]
    assert chat.headers[0]["Authorization"] == f"Bearer {KEY}"
    with ChatServer() as other:
        other.say("hi")
        ask(open_endpoint(other.url, "m"), "a")
    assert "Authorization" not in other.headers[0]
    assert "secret" not in f"{chat.headers[0]}{other.headers[0]}"
    assert KEY.encode() not in (tmp_path / "cache/answers.sqlite").read_bytes()
    assert KEY not in repr(keyed)
    monkeypatch.setenv("GENC_LLM_KEY", "another")
    ask(keyed, "a")
    assert len(chat.requests) == 1


def test_which_key_an_address_gets(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("GENC_LLM_KEY", "ours")
    assert _key_for("https://a.invalid/v1") == ""
    monkeypatch.setenv("GENC_LLM_URL", "https://A.invalid:443/v1")
    assert _key_for("https://a.invalid/v2") == "ours"
    assert _key_for("https://api.openai.com/v1") == "theirs"
    assert _key_for("https://api.openai.com.invalid/v1") == _key_for("http://a.invalid") == ""
    monkeypatch.setenv("GENC_LLM_URL", "http://a.invalid")
    with pytest.raises(GencError, match="unencrypted"):
        open_endpoint(model="m")


def test_a_redirect_is_not_followed(chat, keyed):
    with ChatServer() as other:
        other.say("hi")
        chat.respond(307, Location=f"{other.url}/chat/completions")
        with pytest.raises(GencError, match="307"):
            ask(keyed, "a")
    assert other.requests == []


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, f"{KEY[:9]}... is wrong", "refused the key"),
        (404, f'{{"error": "no model m for {KEY}"}}', "404: no model m"),
        (429, "", "try again later"),
        (200, "<html>", "not answer with a chat completion"),
        (200, '{"choices": []}', "not answer with a chat completion"),
    ],
)
def test_a_failure_is_told_in_words_without_the_key(chat, keyed, status, body, cause):
    chat.respond(status, body)
    with pytest.raises(GencError, match=cause) as raised:
        ask(keyed, "a")
    assert KEY[:9] not in str(raised.value)


def test_a_server_that_has_stopped(chat):
    with ChatServer() as stopped:
        pass
    with pytest.raises(GencError, match="cannot be reached"):
        ask(open_endpoint(stopped.url, "m"), "a")


@pytest.mark.parametrize(
    "url", ["localhost:80", f"http://me:{KEY}@localhost", f"http://localhost?k={KEY}", KEY, None]
)
def test_a_bad_address_is_not_quoted(chat, url):
    with pytest.raises(GencError, match="address") as raised:
        open_endpoint(url, "m")
    assert KEY not in str(raised.value)
