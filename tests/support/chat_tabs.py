"""Tabs of one browser in CPython: real workers over a store and locks in memory, on a clock that skips waits."""

import asyncio
import functools
import io
import json
import selectors
from collections import defaultdict

from tabthink.chat.documents import MemoryDocuments
from tabthink.errors import TabthinkError
from tabthink.handlers.chats import StoredChats
from tabthink.protocol.codec import encode
from tabthink.reply.pieces import Delta, Finished
from tabthink.reply.replier import Usage
from tabthink.worker import Worker


class _SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.now, self.turns = 0.0, 0
        selector = selectors.SelectSelector()
        selector.select = self._skip
        super().__init__(selector)

    def _skip(self, timeout):
        assert timeout is not None, "Every task waits for another."
        self.turns = 0 if timeout else self.turns + 1
        assert self.turns < 20_000, "A task goes round and round, and never waits."
        self.now += timeout
        return []

    def time(self):
        return self.now


def in_no_time(test):
    """Runs an async test on a clock that jumps to the next timer."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        with asyncio.Runner(loop_factory=_SkippingLoop) as runner:
            runner.run(test(*args, **kwargs))

    return run


def clock():
    return asyncio.get_running_loop().time()


def copied(value):
    return json.loads(json.dumps(value))


class MemoryStore:
    def __init__(self, delay=0.002):
        self.chats, self.writes, self.delay, self.full = {}, [], delay, False

    async def heads(self):
        await asyncio.sleep(self.delay)
        return [copied(chat["head"]) for chat in self.chats.values()]

    async def read(self, chat):
        await asyncio.sleep(self.delay)
        if found := self.chats.get(chat):
            return copied({**found, "messages": self.messages(chat)})
        return None

    async def write(self, records):
        records = copied(records)
        self.writes.append(clock())
        await asyncio.sleep(self.delay)
        if self.full:
            raise TabthinkError("storage_full", "The storage is full.")
        for record in records:
            chat = self.chats.setdefault(record["head"]["id"], {"messages": {}, "text": ""})
            chat["head"], chat["text"] = record["head"], record["text"] or chat["text"]
            chat["messages"] |= {message["id"]: message for message in record["messages"]}

    async def delete(self, chat):
        await asyncio.sleep(self.delay)
        self.chats.pop(chat, None)

    async def search(self, terms):
        texts = {chat: found["text"] for chat, found in self.chats.items()}
        return {chat: text for chat, text in texts.items() if all(term in text.lower() for term in terms)}

    def messages(self, chat):
        return [message for _, message in sorted(self.chats[chat]["messages"].items())]


class Speaker:
    """A Replier that says `pieces`, one every `pause` seconds. It raises an exception, and hangs at None."""

    name = "speaker"

    def __init__(self, pieces, pause=0.01):
        self.pieces, self.pause, self.requests, self.closed = pieces, pause, [], 0

    def measure(self, messages):
        return Usage(len(messages), 100)

    async def generate(self, request, control):
        self.requests.append(request)
        said = len(request.prefix.reasoning + request.prefix.answer) if request.prefix else 0
        for piece in self.pieces:
            if said > 0:
                said -= len(piece.text)
                continue
            await asyncio.sleep(self.pause)
            if control.stop:
                break
            if piece is None:
                await asyncio.Event().wait()
            if isinstance(piece, Exception):
                raise piece
            yield piece
        yield Finished(control.stop or "stop", 7, 3, len(self.pieces), 100.0)

    def close(self):
        self.closed += 1


def words(thinking, answering):
    phases = ["thinking"] * thinking + ["answering"] * answering
    return [Delta(f"{count}🧮 ", phase, count + 1, 100.0) for count, phase in enumerate(phases)]


class Browser:
    def __init__(self, **store):
        self.store, self.locks, self.tabs = MemoryStore(**store), defaultdict(asyncio.Lock), []
        self.documents = MemoryDocuments()

    def tab(self, replier=None):
        self.tabs.append(Tab(self, replier))
        return self.tabs[-1]


class Tab:
    """Is the worker's Tabs and Uploads, and keeps `shown` as the page does: a snapshot plus its deltas."""

    def __init__(self, browser, replier):
        self.browser, self.events, self.shown, self.held, self.file = browser, [], None, set(), None
        self.worker = Worker(self._receive)
        self.worker.active.replace(replier)
        self.coordinator = StoredChats(self.worker, browser.store, self, self, browser.documents).coordinator

    def _receive(self, event):
        event = copied(encode(event))
        self.events.append({**copied(event), "at": clock()})
        if event["status"] == "chat_snapshot":
            self.shown = event
        elif event["status"] == "chat_delta":
            assert event["chat"] == self.shown["chat"]
            for message in (each for each in self.messages if each["id"] == event["message"]):
                message["reasoning"] = message.get("reasoning", "") + event["reasoning"]
                message["content"] += event["content"]

    @property
    def messages(self):
        return [step["message"] for step in self.shown["steps"]]

    def all(self, status):
        return [event for event in self.events if event["status"] == status]

    def last(self, status):
        return self.all(status)[-1]

    def post(self, kind, **data):
        self.worker.receive({"type": f"chat_{kind}", "data": data})

    async def do(self, kind, **data):
        """Posts a command, and waits until nothing runs."""
        self.post(kind, **data)
        await self.worker.settle()

    async def start(self, text="Hello", **data):
        """Starts a chat, puts it in view and gives its id. The reply is still running."""
        count = len(self.all("chat_accepted"))
        self.post("send", text=text, **data)
        while len(self.all("chat_accepted")) == count:
            assert not self.all("error")
            await asyncio.sleep(0.001)
        chat = self.last("chat_accepted")["chat"]
        self.post("open", chat=chat)
        return chat

    async def bring(self, data):
        self.file = io.BytesIO(data) if isinstance(data, bytes) else data
        await self.do("import", url="blob:file")

    def die(self):
        """As a closed tab: nothing more is written or said, and its locks come free."""
        self.browser.tabs.remove(self)
        self.coordinator.holder._store = MemoryStore()
        self.tell = lambda chat, listed: None
        for chat in list(self.held):
            self._release(chat)

    async def lock(self, chat, wait):
        try:
            async with asyncio.timeout(wait):
                await self.browser.locks[chat].acquire()
        except TimeoutError:
            return None
        self.held.add(chat)
        return lambda: self._release(chat)

    def _release(self, chat):
        if chat in self.held:
            self.held.remove(chat)
            self.browser.locks[chat].release()

    def tell(self, chat, listed):
        for tab in self.browser.tabs:
            if tab is not self:
                tab.listener(chat, listed)

    def listen(self, listener):
        self.listener = listener

    async def open(self, url):
        return self.file
