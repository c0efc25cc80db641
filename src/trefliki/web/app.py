"""The routes. The server owns the dice and the rules; the page only asks for the next step."""

from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException as RoutingError

from trefliki.errors import RecordError, TreflikiError, printable
from trefliki.game.options import rules_from
from trefliki.game.records.record import Record, bytes_of, record_from
from trefliki.play.analysis import analyse, hint
from trefliki.web.answers import Json, analysis_answer, game_answer, setup_answer
from trefliki.web.art import ART, drawing
from trefliki.web.guard import Guard
from trefliki.web.room import Room, Seat, UnknownGameError
from trefliki.web.sitting import StaleStepError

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


class _Step(_Strict):
    after: int
    action: int | None = None


def create_app(
    agents: Iterable[str] = (), host: str = "127.0.0.1", seed: int | None = None
) -> FastAPI:
    """The application for a server at `host`, which seats the built-in agents and `agents`."""
    room = Room(agents, seed)
    # Requests run on many threads. Games share their agents, and users' own may keep state.
    playing, analysing = Lock(), Lock()
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _MEDIA}
    app = FastAPI(openapi_url=None)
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

    @app.post("/api/games")
    def new_game(asked: _NewGame) -> Json:
        seats = [Seat(seat.agent, seat.name) for seat in asked.seats]
        with playing:
            game_id = room.open(rules_from(asked.rules), seats)
            return game_answer(game_id, room.sitting(game_id))

    @app.get("/api/games/{game_id}")
    def game(game_id: str) -> Json:
        with playing:
            return game_answer(game_id, room.sitting(game_id))

    @app.post("/api/games/{game_id}/step")
    def step(game_id: str, asked: _Step) -> Json:
        with playing:
            room.sitting(game_id).step(asked.after, asked.action)
            return game_answer(game_id, room.sitting(game_id))

    @app.get("/api/games/{game_id}/hint")
    def move_chances(game_id: str) -> Json:
        with playing:
            sitting = room.sitting(game_id)
            if not sitting.choosing:
                raise StaleStepError("There is no move to choose. Throw the die first.")
            position, steps = sitting.game.copy(), sitting.steps
        with analysing:
            return {"step": steps, "chances": hint(position)}

    @app.get("/api/games/{game_id}/record")
    def record(game_id: str) -> Response:
        with playing:
            sitting = room.sitting(game_id)
            content = bytes_of(Record.of(sitting.game, sitting.names))
        saved_as = {"content-disposition": 'attachment; filename="trefliki-game.json"'}
        return Response(content, media_type="application/json", headers=saved_as)

    @app.post("/api/analysis")
    async def analysis(request: Request) -> Json:
        def analysed(content: bytes) -> Json:
            with analysing:
                return analysis_answer(analyse(_uploaded(content)))

        return await run_in_threadpool(analysed, await request.body())

    return app


def _uploaded(content: bytes) -> Record:
    record = record_from(content, "The file")
    if len(record.throws) > MOST_THROWS_ANALYSED:
        raise RecordError(
            f"The page analyses up to {MOST_THROWS_ANALYSED:,} throws, and this record has "
            f"{len(record.throws):,}. Use `trefliki analyse`."
        )
    return record


def _refusal(request: Request, problem: Exception) -> Response:
    status, reason = _STATUS.get(type(problem), 400), str(problem)
    if isinstance(problem, RequestValidationError):
        first = problem.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    elif isinstance(problem, RoutingError):
        status, reason = problem.status_code, problem.detail
    return JSONResponse({"error": printable(reason, 2000)}, status)
