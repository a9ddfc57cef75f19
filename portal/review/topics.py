"""Questions grouped by the words that they share."""

from collections import defaultdict
from collections.abc import Sequence

from knowledge.search.keyword.query import parse

FARTHEST = 0.8  # The mean cosine distance past which two groups stay apart.


def by_topic(questions: Sequence[str]) -> list[list[int]]:
    """The positions of the questions in each group. The largest group comes first, and its most typical question."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import TfidfTransformer

    if len(questions) < 2:
        return [[0]] if questions else []
    # Search's weights include synonyms. Squaring them all but removes filler such as "please tell me".
    terms = DictVectorizer().fit_transform([parse(question).weights or {question: 1} for question in questions])
    vectors = TfidfTransformer().fit_transform(terms.power(2))
    alike = (vectors @ vectors.T).toarray()
    tree = linkage(squareform((1 - alike).clip(0), checks=False), "average")
    groups = defaultdict(list)
    for position, group in enumerate(fcluster(tree, FARTHEST, "distance")):
        groups[group].append(position)
    ordered = [sorted(group, key=lambda one: -alike[one, group].sum()) for group in groups.values()]
    return sorted(ordered, key=len, reverse=True)
