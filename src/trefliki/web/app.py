"""The routes. The server owns the dice and the rules; the page only asks for the next step."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from anyio import to_thread
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException as RoutingError

from trefliki.agents.hints import hint, judge_at_hand
from trefliki.arena.analysis import analyse
from trefliki.errors import RecordError, TreflikiError
from trefliki.game.options import rules_from
from trefliki.game.placement import sides_of
from trefliki.game.positions import Positions
from trefliki.game.records.record import Record, bytes_of, record_from
from trefliki.game.state import State
from trefliki.support.messages import printable
from trefliki.support.reasons import reason_of, with_reason
from trefliki.web.answers import Json, analysis_answer, game_answer, setup_answer, study_answer
from trefliki.web.art import ART, drawing
from trefliki.web.guard import Guard
from trefliki.web.room import MOST_GAMES, Room, UnknownGameError
from trefliki.web.sitting import Seat, StaleStepError, pick_of

MOST_THROWS_ANALYSED = 5000
_STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`, which on Windows may call a script plain text.
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_STATUS: dict[type[Exception], int] = {UnknownGameError: 404, StaleStepError: 409}


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Seat(_Strict):
    agent: str | None = None
    name: Annotated[str, Field(max_length=40)] = ""


class _NewGame(_Strict):
    rules: dict[str, Any]
    seats: Annotated[list[_Seat], Field(max_length=4)]


class _OldGame(_Strict):
    record: str
    seats: Annotated[list[_Seat], Field(max_length=4)]
    id: Annotated[str, Field(pattern="^[0-9a-f]{24}$")] | None = None


class _Step(_Strict):
    after: int
    action: int | None = None


class _Table(_Strict):
    rules: dict[str, Any]


class _Study(_Table):
    pawns: list[list[int]]
    player: int
    die: int | None = None

    def state(self) -> State:
        """After the throw, if there is one."""
        rules = rules_from(self.rules)
        sides_of(self.pawns, rules)  # Nobody may have won.
        state = State(rules, self.pawns, self.player)
        return state if self.die is None else state.throw(self.die)


class _Question(_Study):
    agent: str


def create_app(
    agents: Iterable[str] = (), host: str = "127.0.0.1", seed: int | None = None
) -> FastAPI:
    """The application for a server at `host`, which seats the built-in agents and `agents`."""
    room = Room(agents, seed)
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _MEDIA}
    app = FastAPI(openapi_url=None, lifespan=_with_a_thread_for_each_game)
    app.add_middleware(Guard, host=host)
    for kind in (TreflikiError, RequestValidationError, RoutingError):
        app.add_exception_handler(kind, _refusal)

    @app.get("/")
    def page() -> Response:
        return static("index.html")

    @app.get("/static/{name}")
    def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return FileResponse(files[name], media_type=_MEDIA[files[name].suffix])

    @app.get("/art/{name}.svg")
    def art(name: str) -> Response:
        if name not in ART:
            raise HTTPException(404)
        return Response(drawing(name), media_type="image/svg+xml")

    @app.get("/api/setup")
    def setup() -> Json:
        return setup_answer(list(room.agents))

    @app.post("/api/offer")
    def offer(asked: _Table) -> Json:
        return {"agents": room.offered(rules_from(asked.rules))}

    @app.post("/api/games")
    def new_game(asked: _NewGame) -> Json:
        seats = [Seat(seat.agent, seat.name) for seat in asked.seats]
        return game(room.open(rules_from(asked.rules), seats))

    @app.post("/api/resume")
    def old_game(asked: _OldGame) -> Json:
        seats = [Seat(seat.agent, seat.name) for seat in asked.seats]
        record = record_from(asked.record.encode(errors="backslashreplace"), "The file")
        return game(room.open(record, seats, asked.id))

    @app.get("/api/games/{game_id}")
    def game(game_id: str) -> Json:
        sitting = room.sitting(game_id)
        return game_answer(game_id, sitting.seats, sitting.moment)

    @app.post("/api/games/{game_id}/step")
    def step(game_id: str, asked: _Step) -> Json:
        sitting = room.sitting(game_id)
        return game_answer(game_id, sitting.seats, sitting.step(asked.after, asked.action))

    @app.get("/api/games/{game_id}/hint")
    def move_chances(game_id: str) -> Json:
        steps, state, _ = room.sitting(game_id).moment
        if not state.die:
            raise StaleStepError("There is no move to choose. Throw the die first.")
        return {"step": steps, "chances": hint(state), "judge": judge_at_hand(state.rules).name}

    @app.get("/api/games/{game_id}/record")
    def record(game_id: str) -> Response:
        content = bytes_of(room.sitting(game_id).moment.record)
        saved_as = {"content-disposition": 'attachment; filename="trefliki-game.json"'}
        return Response(content, media_type="application/json", headers=saved_as)

    @app.post("/api/analysis")
    async def analysis(request: Request) -> Json:
        content = await request.body()
        return await run_in_threadpool(lambda: analysis_answer(analyse(_uploaded(content))))

    @app.post("/api/study")
    def study(asked: _Study) -> Json:
        state = asked.state()
        return study_answer(state, judge_at_hand(state.rules)) | {
            "agents": room.offered(state.rules)
        }

    @app.post("/api/study/pick")
    def pick(asked: _Question) -> Json:
        if not (state := asked.state()).die:
            raise StaleStepError("There is no move to choose. Throw a die that can be used.")
        seat = room.seated(Seat(asked.agent, asked.agent), state.rules)
        return {"action": pick_of(seat, Positions.of([state]).game(0))}

    return app


@asynccontextmanager
async def _with_a_thread_for_each_game(app: FastAPI) -> AsyncIterator[None]:
    """Or forty slow agents would hold up everybody."""
    to_thread.current_default_thread_limiter().total_tokens = 2 * MOST_GAMES
    yield


def _uploaded(content: bytes) -> Record:
    record = record_from(content, "The file")
    if len(record.throws) > MOST_THROWS_ANALYSED:
        too_long = RecordError(
            f"The page analyses up to {MOST_THROWS_ANALYSED:,} throws, and this record has "
            f"{len(record.throws):,}. Use `trefliki analyse`."
        )
        raise with_reason(too_long, "tooLong", most=MOST_THROWS_ANALYSED)
    return record


def _refusal(request: Request, problem: Exception) -> Response:
    status, reason = _STATUS.get(type(problem), 400), str(problem)
    if isinstance(problem, RequestValidationError):
        first = problem.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    elif isinstance(problem, RoutingError):
        status, reason = problem.status_code, problem.detail
    # `error` is for programs and their authors. The page words the cause in its own language.
    return JSONResponse({"error": printable(reason, 2000), **(reason_of(problem) or {})}, status)
