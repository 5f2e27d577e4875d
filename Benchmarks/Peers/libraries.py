"""usage: libraries.py LIBRARY VIDEO FRAME...

Saves frames as 320x180 JPEGs with a Python library, in its quickest exact way, and prints the seconds that this took.
Imports are not counted, which favours the library. With no frames, PyAV reads all as RGB and saves the last.
"""

import importlib
import sys
import time
from typing import Any, Iterator

RATE, WIDTH, HEIGHT = 30, 320, 180


def by_av(av: Any, video: str, frames: list[int]) -> Iterator[Any]:
    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        ticks = 1 / (RATE * stream.time_base)
        decoded: Iterator[Any] = iter(())
        last = None
        for frame in frames:
            wanted = stream.start_time + (frame - 0.5) * ticks
            keyframe = stream.index_entries.search_timestamp(int(wanted), backward=True)
            if last is None or keyframe >= 0 and stream.index_entries[keyframe].timestamp > last:
                container.seek(int(wanted + ticks), stream=stream)
                decoded = container.decode(stream)
            for picture in decoded:
                last = picture.pts
                if last >= wanted:
                    yield picture.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24")
                    break


def last_of_all(av: Any, video: str) -> Iterator[Any]:
    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        for picture in container.decode(video=0):
            pixels = picture.to_ndarray(format="rgb24")
        yield pixels


def by_decord(decord: Any, video: str, frames: list[int]) -> Iterator[Any]:
    reader = decord.VideoReader(video, width=WIDTH, height=HEIGHT)
    yield from reader.get_batch(frames).asnumpy()


def by_torchcodec(torchcodec: Any, video: str, frames: list[int]) -> Iterator[Any]:
    shrink = torchcodec.transforms.Resize((HEIGHT, WIDTH))
    decoder = torchcodec.decoders.VideoDecoder(video, num_ffmpeg_threads=0, transforms=[shrink])
    for picture in decoder.get_frames_at(frames).data:
        yield picture.permute(1, 2, 0).numpy()


LIBRARIES = {"av": by_av, "decord": by_decord, "torchcodec": by_torchcodec}

if __name__ == "__main__":
    name, path, *numbers = sys.argv[1:]
    library, images = importlib.import_module(name), importlib.import_module("PIL.Image")
    began = time.perf_counter()
    frames = [int(number) for number in numbers]
    for place, pixels in enumerate(LIBRARIES[name](library, path, frames) if frames else last_of_all(library, path)):
        images.fromarray(pixels).save(f"{place:04}.jpg", quality=85)
    print(time.perf_counter() - began)
