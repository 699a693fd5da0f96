"""The page's requests. Videos are known by their number, so no request can name a file."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Depends, HTTPException, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from vidspot.detect.finder import Trace
from vidspot.detect.reviewing import rest_as_counters
from vidspot.export import EXPORTERS
from vidspot.media.glimpse import glimpse
from vidspot.moments import DEFAULT_LABEL, Box, Moment
from vidspot.web.marks import placed_in
from vidspot.web.pictures import TILE_PIXELS, jpeg
from vidspot.web.session import LEAST_SCORE, Session

_CURVE_POINTS = 4000
_KEPT = {"Cache-Control": "private, max-age=86400"}
"""The token in each address is new for every run, so a kept picture is never stale."""

Json = dict[str, Any]


class Row(BaseModel):
    """A moment, as the page holds it."""

    label: str = Field(max_length=1000)
    frame: int | None
    end_frame: int | None = None
    box: Box | None = None
    match: bool = True
    score: float | None = None
    extra: dict[str, str] = {}

    @classmethod
    def of(cls, moment: Moment) -> "Row":
        return cls(**{name: getattr(moment, name) for name in cls.model_fields})


def routes_of(session: Session) -> APIRouter:
    router = APIRouter()

    def known(number: int) -> int:
        if not 0 <= number < len(session.paths):
            raise HTTPException(404, "there is no such video")
        return number

    Number = Annotated[int, Depends(known)]

    def inside(number: int, *frames: int) -> None:
        if not all(0 <= frame < len(session.video(number)) for frame in frames):
            raise HTTPException(404, "there is no such frame")

    def moment_of(number: int, row: Row) -> Moment:
        if row.box and min(row.box.w, row.box.h) <= 0:
            raise HTTPException(400, "a box needs a width and a height")
        moment = Moment(session.paths[number].resolve(), row.label.strip() or DEFAULT_LABEL, extra=row.extra)
        return replace(moment, frame=row.frame, end_frame=row.end_frame, box=row.box, match=row.match)

    @router.get("/session")
    def about() -> Json:
        names = [path.name for path in session.paths]
        return {"videos": names, "table": str(session.table.path), "formats": list(EXPORTERS), "least": LEAST_SCORE}

    @router.get("/videos/{number}")
    def facts(number: Number) -> Json:
        timeline = session.video(number).timeline
        return {
            "width": timeline.width,
            "height": timeline.height,
            "edges": timeline.edges_seconds.clip(0).round(4).tolist(),
        }

    @router.get("/videos/{number}/file")
    def file(number: Number) -> FileResponse:
        return FileResponse(session.paths[number])

    @router.get("/videos/{number}/glimpse")
    def early_picture(number: Number, share: Annotated[float, Query(ge=0, le=1)]) -> Response:
        return Response(
            jpeg(glimpse(session.paths[number], share, TILE_PIXELS)), headers=_KEPT, media_type="image/jpeg"
        )

    @router.get("/videos/{number}/frames/{frame}")
    def picture(number: Number, frame: int, tile: bool = False) -> Response:
        inside(number, frame)
        pictures = session.pictures(number)
        return Response(
            pictures.tile(frame) if tile else pictures.for_player(frame), headers=_KEPT, media_type="image/jpeg"
        )

    @router.get("/videos/{number}/tiles")
    def level(
        number: Number, start: int, end: int, count: Annotated[int, Query(ge=2, le=16)], is_shown: bool
    ) -> list[Json]:
        inside(number, start, end - 1, end - start - 1)
        return [tile._asdict() for tile in session.level(number, start, end, count, is_shown=is_shown)]

    @router.get("/videos/{number}/state")
    def state(number: Number) -> Json:
        outline, task = session.outline(number), session.searches.get(number)
        video, marks = session.video(number), session.table.read()
        return {
            "marks": [Row.of(mark) for mark in placed_in(video, marks)],
            "labels": sorted({mark.label for mark in marks}),
            "damage": [[round(edge, 3) for edge in stretch] for stretch in video.timeline.damage],
            "outline": 1 if outline.result or outline.error else min(outline.share, 0.99),
            "answer": str(session.result(number) and session.answer_count),
            "search": task
            and {"running": task.is_running, "doing": task.doing, "share": task.share, "error": task.error},
        }

    @router.get("/videos/{number}/finds")
    def finds(number: Number) -> Json:
        result = session.result(number)
        traces = [trace for own in (result.curves if result else ()) for trace in own.traces]
        return {
            "searched": bool(result),
            "finds": [Row.of(m) for m in session.finds(number)],
            "curves": [*map(_curve, traces)],
        }

    @router.post("/videos/{number}/marks")
    def change(number: Number, added: list[Row], removed: list[Row]) -> list[Row]:
        new, old = ([moment_of(number, row) for row in rows] for rows in (added, removed))
        return [Row.of(moment) for moment in session.table.change(session.video(number), new, old)]

    @router.get("/videos/{number}/rest")
    def rest(number: Number, label: str, start: int, end: int) -> list[Row]:
        inside(number, start, end - 1)
        video = session.video(number)
        return [Row.of(each) for each in rest_as_counters(video, session.table.of(video), label, start, end)]

    @router.post("/videos/{number}/search")
    def search(number: Number, sentence: Annotated[str, Body(embed=True)]) -> None:
        session.search(number, sentence)

    @router.post("/videos/{number}/consider")
    def consider(number: Number, find: Row, sentence: Annotated[str, Body()]) -> None:
        session.consider(number, moment_of(number, find), sentence)

    @router.post("/videos/{number}/cancel")
    def cancel(number: Number) -> None:
        session.cancel(number)

    @router.post("/videos/{number}/export")
    def export(number: Number, to: Annotated[str, Body()], threshold: Annotated[float, Body()]) -> str:
        return str(session.export(number, to, threshold))

    return router


def _curve(trace: Trace) -> Json:
    frames, scores = trace.thinned(_CURVE_POINTS)
    return {"label": trace.label, "frames": frames.tolist(), "scores": np.round(scores.astype(float), 3).tolist()}
