"""A paper that notebooks reproduce, as the index presents it."""

from urllib.parse import urlencode

from pydantic import BaseModel


class Paper(BaseModel, frozen=True):
    name: str
    """How prose calls it, such as "Cheung et al."."""
    authors: str
    title: str
    year: int | None = None
    link: str = ""
    topic: str = ""
    """A few words for a heading."""
    gist: str = ""
    """Its message, as the rest of a sentence that begins with its name."""
    claimed: tuple[str, ...] = ()
    """What it did and claims, in paragraphs for someone who has not read it."""
    headlines: tuple[str, ...] = ()
    """Its main claims, in the index's order. A notebook that goes beyond the paper may test them too."""

    @property
    def search_link(self) -> str:
        return "https://scholar.google.com/scholar?" + urlencode({"q": f'"{self.title}"'})
