"""The topics behind authors' own reviews and erasure."""

from topics.parts import Part
from topics.reviews import Review
from topics.topic import Form, Topic

POSTS: Topic[Review] = Topic("posts", Form.STATE, Review)  # reviews that have an author, as normalize settled them
ERASURES: Topic[Part] = Topic("erasures", Form.SHUFFLE, Part)  # to the partitions of normalize
