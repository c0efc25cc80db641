"""The routes. The server owns the dice and the rules; the page only asks for the next step."""

import mimetypes
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException as RoutingError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect

from trefliki.agents.hints import hint, judge_at_hand
from trefliki.agents.memory import no_history
from trefliki.arena.analysis import analyse
from trefliki.errors import ArgumentError, RecordError, TreflikiError
from trefliki.game.positions import Positions
from trefliki.game.record import SIZE_LIMIT, Record, bytes_of, record_from
from trefliki.inputs.messages import printable, reason_of, with_reason
from trefliki.rules.options import Rules, rules_from
from trefliki.web.answers import Json, analysis_answer, game_answer, setup_answer, study_answer
from trefliki.web.art import ART, drawing
from trefliki.web.guard import guard
from trefliki.web.live_game import StaleStepError
from trefliki.web.live_games import MOST_GAMES, LiveGames, UnknownGameError
from trefliki.web.questions import NewGame, OldGame, Pick, Player, Step, Study, Table
from trefliki.web.seats import Roster, Seat

MOST_THROWS_ANALYSED = 5000
_STATUS: dict[type[Exception], int] = {UnknownGameError: 404, StaleStepError: 409}

# Windows' registry may call a script plain text, which no browser would run.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


def create_app(
    agents: Iterable[str] = (), host: str = "127.0.0.1", seed: int | None = None
) -> FastAPI:
    """The page and its routes, as an ASGI application.

    Args:
        agents: Those to offer beside the built-in ones, each by its path or its import.
        host: The address that the server listens on. Requests for other hosts are refused.
        seed: Fixes the dice of every game.
    """
    roster = Roster(agents, seed)
    app = FastAPI(openapi_url=None, lifespan=_with_a_thread_for_each_game)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=SIZE_LIMIT)
    app.middleware("http")(partial(guard, host))
    for kind in (TreflikiError, RequestValidationError, RoutingError, ClientDisconnect):
        app.add_exception_handler(kind, _refusal)

    _add_file_routes(app)
    _add_game_routes(app, roster, LiveGames(seed))
    _add_judging_routes(app, roster)
    return app


def _add_file_routes(app: FastAPI) -> None:
    files = StaticFiles(directory=Path(__file__).with_name("static"))

    @app.get("/")
    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    @app.get("/static/{name}")
    async def static(name: str, request: Request) -> Response:
        return await files.get_response(name, request.scope)

    @app.get("/art/{name}.svg")
    def art(name: str) -> Response:
        if name not in ART:
            raise HTTPException(404)
        return Response(drawing(name), media_type="image/svg+xml")


def _add_game_routes(app: FastAPI, roster: Roster, games: LiveGames) -> None:
    @app.get("/api/setup")
    def setup() -> Json:
        return setup_answer(list(roster.agents))

    @app.post("/api/offer")
    def offer(asked: Table) -> Json:
        return {"agents": roster.offered(rules_from(asked.rules))}

    @app.post("/api/games")
    def new_game(asked: NewGame) -> Json:
        rules = rules_from(asked.rules)
        return game(games.start(rules, _seats(roster, asked.seats, rules)))

    @app.post("/api/resume")
    def old_game(asked: OldGame) -> Json:
        record = _uploaded(asked.record.encode(errors="backslashreplace"))
        return game(games.resume(record, _seats(roster, asked.seats, record.rules), asked.id))

    @app.get("/api/games/{game_id}")
    def game(game_id: str) -> Json:
        live = games[game_id]
        return game_answer(game_id, live.seats, live.moment)

    @app.post("/api/games/{game_id}/step")
    def step(game_id: str, asked: Step) -> Json:
        live = games[game_id]
        moment = live.step(asked.after, asked.action, asked.checksum)
        return game_answer(game_id, live.seats, moment)

    @app.get("/api/games/{game_id}/hint")
    def move_chances(game_id: str) -> Json:
        moment = games[game_id].moment
        if not moment.state.die:
            raise StaleStepError("There is no move to choose. Throw the die first.")
        return {
            "step": moment.steps,
            "checksum": moment.checksum,
            "chances": hint(moment.state),
            "judge": judge_at_hand(moment.state.rules).name,
        }

    @app.get("/api/games/{game_id}/record")
    def record(game_id: str) -> Response:
        content = bytes_of(games[game_id].moment.record)
        saved_as = {"content-disposition": 'attachment; filename="trefliki-game.json"'}
        return Response(content, media_type="application/json", headers=saved_as)


def _add_judging_routes(app: FastAPI, roster: Roster) -> None:
    @app.post("/api/analysis")
    async def analysis(request: Request) -> Json:
        return await run_in_threadpool(_analysed, await request.body())

    @app.post("/api/study")
    def study(asked: Study) -> Json:
        turn = asked.before_throw()
        offered = roster.offered(turn.rules)
        with_memory = [label for label in offered if roster.agents[label].has_memory]
        return study_answer(turn, asked.die, judge_at_hand(turn.rules)) | {
            "agents": [label for label in offered if label not in with_memory],
            "with_memory": with_memory,
        }

    @app.post("/api/study/pick")
    def pick(asked: Pick) -> Json:
        state = asked.state()
        if not state.die:
            raise StaleStepError("There is no move to choose. Throw a die that can be used.")
        seat = roster.seat_agent(asked.agent, asked.agent, state.rules)
        if roster.agents[asked.agent].has_memory:
            raise no_history(roster.agents[asked.agent], "A study")
        return {"action": seat.pick(Positions.of([state]).game(0))}


@asynccontextmanager
async def _with_a_thread_for_each_game(app: FastAPI) -> AsyncIterator[None]:
    """Or forty slow agents would hold up everybody."""
    to_thread.current_default_thread_limiter().total_tokens = 2 * MOST_GAMES
    yield


def _seats(roster: Roster, players: Sequence[Player], rules: Rules) -> list[Seat]:
    if len(players) != rules.players:
        raise ArgumentError(f"These rules need {rules.players} seats, not {len(players)}.")
    seats = []
    for player, character in zip(players, rules.characters, strict=True):
        name = printable(player.name.strip())
        if player.agent is None:
            seats.append(roster.seat_person(name or character))
        else:
            seats.append(roster.seat_agent(player.agent, name or player.agent, rules))
    return seats


def _uploaded(content: bytes) -> Record:
    try:
        return record_from(content, "The file")
    except RecordError as problem:
        if reason_of(problem) is None:
            with_reason(problem, "damaged")
        raise


def _analysed(content: bytes) -> Json:
    record = _uploaded(content)
    if len(record.throws) > MOST_THROWS_ANALYSED:
        too_long = RecordError(
            f"The page analyses up to {MOST_THROWS_ANALYSED:,} throws, and this record has "
            f"{len(record.throws):,}. Use `trefliki analyse`."
        )
        raise with_reason(too_long, "tooLong", most=MOST_THROWS_ANALYSED)
    return analysis_answer(analyse(record))


def _refusal(request: Request, problem: Exception) -> Response:
    """`error` is for programs and their authors. The page words `reason` in its own language."""
    status = _STATUS.get(type(problem), 400)
    message = str(problem)
    if isinstance(problem, RequestValidationError):
        first = problem.errors()[0]
        message = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    elif isinstance(problem, RoutingError):
        status = problem.status_code
        message = problem.detail
    reason = reason_of(problem) or {}
    return JSONResponse({"error": printable(message, 2000), **reason}, status)
