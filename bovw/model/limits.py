"""What a job will need, so that one which cannot fit is refused before it starts."""

from bovw.encoding.cells import count_cells
from bovw.model.settings import Settings
from bovw.runtime.errors import BovwError
from bovw.vocabulary.words import check_enough

MAX_DIMENSIONS = 2**21
MAX_VECTOR_BYTES = 8 * 2**30
#: Histograms longer than this are mostly zeros, since an image has only some thousands of descriptors.
_SPARSE_DIMENSIONS = 2**15


def check_job(settings: Settings, images: int, classes: int) -> None:
    """Refuse what the settings and the counts alone show to be impossible."""
    if classes < 2:
        raise BovwError(f"Training needs at least two classes; the images have {classes}.")
    for channel in settings.channels():
        check_enough(images * channel.samples, channel.words)
        check_vectors(settings, images, channel.words * count_cells(channel.cells))


def check_vectors(settings: Settings, images: int, dimensions: int) -> None:
    if dimensions > MAX_DIMENSIONS:
        raise BovwError(
            f"Vectors of {dimensions:,} dimensions are over the limit of {MAX_DIMENSIONS:,}. "
            "Use fewer words or cells."
        )
    if (size := vector_bytes(settings, images, dimensions)) > MAX_VECTOR_BYTES:
        raise BovwError(
            f"{images:,} training vectors of {dimensions:,} dimensions take {size / 2**30:.1f} GB, over the "
            f"limit of {MAX_VECTOR_BYTES >> 30} GB. Use fewer words, cells or images."
        )


def is_sparse(settings: Settings, dimensions: int) -> bool:
    return dimensions > _SPARSE_DIMENSIONS


def vector_bytes(settings: Settings, images: int, dimensions: int) -> int:
    """The size of the training vectors. For sparse ones it is an estimate."""
    return 4 * images * (_SPARSE_DIMENSIONS if is_sparse(settings, dimensions) else dimensions)
