"""What a job will need, so that one which cannot fit is refused before it starts."""

from bovw.classify.transforms import MAP_WIDTH
from bovw.encoding import llc
from bovw.model.parts import count_dimensions
from bovw.model.settings import Settings
from bovw.runtime.arrays import MAX_FILE_BYTES
from bovw.runtime.errors import BovwError
from bovw.runtime.shards import check_room
from bovw.vocabulary.words import check_enough

MAX_DIMENSIONS = 2**21
MAX_VECTOR_BYTES = 8 * 2**30
#: The Gram matrix of this many images takes 800 MB.
MAX_GRAM_IMAGES = 10_000
#: liblinear solves one class at a time, on one core. Past so many images × classes it takes minutes.
MAX_LIBLINEAR_PAIRS = 1_000_000
#: Histograms longer than this are mostly zeros, since an image has only some thousands of descriptors.
_SPARSE_DIMENSIONS = 2**15


def check_job(settings: Settings, images: int, classes: int) -> None:
    """Refuse what the settings and the counts alone show to be impossible."""
    if classes < 2:
        raise BovwError(f"Training needs at least two classes; the images have {classes}.")
    for channel in settings.channels():
        if channel.has_words:
            check_enough(images * channel.samples, channel.words)
            if channel.encoder == "llc" and channel.words > llc.MAX_WORDS:
                raise BovwError(
                    f"The llc encoder takes up to {llc.MAX_WORDS:,} words; got {channel.words:,}."
                )
        if settings.is_additive and not channel.is_histogram:
            raise BovwError(
                f"The {settings.classifier} kernel is for histograms, but these vectors can be negative. "
                "Use the classifier linear or rbf."
            )
    dimensions = sum(map(count_dimensions, settings.channels()))
    check_classifier(settings, images, dimensions)
    stored = classes * solved_width(settings, dimensions) if settings.is_linear else images * dimensions
    _check_bytes("The model", 4 * stored, MAX_FILE_BYTES)
    if goes_to_disk(settings, images, dimensions):
        check_room(vector_bytes(settings, images, dimensions) // 2)


def check_classifier(settings: Settings, images: int, dimensions: int) -> None:
    if dimensions > MAX_DIMENSIONS:
        raise BovwError(
            f"Vectors of {dimensions:,} dimensions are over the limit of {MAX_DIMENSIONS:,}. "
            "Use fewer words or cells."
        )
    if settings.is_linear:
        return
    if images > MAX_GRAM_IMAGES:
        raise BovwError(
            f"The {settings.classifier} classifier compares all pairs of training images, which for "
            f"{images:,} would take {8 * images**2 / 2**30:,.1f} GB. Use up to {MAX_GRAM_IMAGES:,} images, "
            "the classifier linear, or intersection or chi2 with --feature-map yes."
        )
    check_vectors(images, dimensions)


def solved_width(settings: Settings, dimensions: int) -> int:
    return dimensions * (MAP_WIDTH if settings.is_mapped else 1)


def suits_gram(images: int, width: int) -> bool:
    """Whether a linear SVM is quicker on the Gram matrix than on the vectors, even for two classes."""
    return images <= min(max(2 * width, 2_500), MAX_GRAM_IMAGES)


def takes_gram(settings: Settings, images: int, width: int, classes: int) -> bool:
    """The more classes share the Gram matrix, the sooner it pays. Then it may take a quarter of `memory`."""
    pays = images <= min(100 * ((classes - 2) * width) ** 0.5, MAX_GRAM_IMAGES)
    return suits_gram(images, width) or (pays and 12 * images**2 <= settings.memory * 2**28)


def goes_to_disk(settings: Settings, images: int, dimensions: int) -> bool:
    """Whether a linear SVM would need more than the setting `memory`."""
    width = solved_width(settings, dimensions)
    vectors = vector_bytes(settings, images, dimensions) if settings.is_plain_linear else 4 * images * width
    # A fold takes a copy of part of the Gram matrix. liblinear's copies are seven times the vectors.
    needed = vectors + (12 * images**2 if suits_gram(images, width) else 7 * vectors)
    return settings.is_linear and needed > settings.memory * 2**30


def check_vectors(images: int, dimensions: int) -> None:
    _check_bytes(
        f"{images:,} vectors of {dimensions:,} dimensions", 4 * images * dimensions, MAX_VECTOR_BYTES
    )


def is_sparse(settings: Settings, dimensions: int) -> bool:
    channels = settings.channels()
    return dimensions > _SPARSE_DIMENSIONS and all(c.has_words and c.encoder == "histogram" for c in channels)


def vector_bytes(settings: Settings, images: int, dimensions: int) -> int:
    """The size of the training vectors as they are gathered. For sparse ones it is an estimate."""
    return 4 * images * (_SPARSE_DIMENSIONS if is_sparse(settings, dimensions) else dimensions)


def _check_bytes(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise BovwError(
            f"{what} would take {size / 2**30:.1f} GB, over the limit of {limit >> 30} GB. "
            "Use fewer words, cells or images."
        )
