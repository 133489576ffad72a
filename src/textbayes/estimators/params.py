"""scikit-learn's conventions for a classifier, without importing scikit-learn."""

import inspect
import reprlib
from collections.abc import Callable
from copy import deepcopy
from functools import cache, wraps
from os import PathLike
from typing import Any, Self, cast

from textbayes.errors import SettingsError


def same_value(left: object, right: object) -> bool:
    """Equality that is safe for any parameter, arrays too."""
    plain = str, int, float, list, tuple, dict, PathLike
    return left is right or (isinstance(left, plain) and isinstance(right, plain) and left == right)


def accepts_x_and_y[Wrapped: Callable[..., Any]](method: Wrapped) -> Wrapped:
    """Also take the texts and the labels by scikit-learn's names for them."""

    @wraps(method)
    def renamed(*args: Any, **kwargs: Any) -> Any:
        names = {old: new for old, new in (("X", "texts"), ("y", "labels")) if new not in kwargs}
        return method(*args, **{names.get(name, name): value for name, value in kwargs.items()})

    return cast(Wrapped, renamed)


class Parameters:
    """Constructors only store their arguments. They are checked when they are used."""

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: each.default for name, each in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        names = self._defaults()
        for name in params.keys() - names.keys():
            raise SettingsError(
                f"{type(self).__name__} has no parameter {name!r}. It has: {', '.join(names)}."
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={reprlib.repr(dict(value) if isinstance(value, dict) else value)}"
            for name, value in self.get_params().items()
            if not same_value(value, self._defaults()[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_metadata_routing(self) -> Any:
        """Which methods scikit-learn's routing gives `sample_weight` to."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):
            return deepcopy(self._metadata_request)
        request = MetadataRequest(type(self).__name__)
        for method in (request.fit, request.partial_fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        request.partial_fit.add_request(param="classes", alias=False)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        return self._request("fit", sample_weight)

    def set_partial_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        return self._request("partial_fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request: Any = request  # `clone` carries over what has this name
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(one_d_array=True, two_d_array=False, string=True),
        )
