"""scikit-learn's conventions for a classifier, without importing scikit-learn."""

import inspect
import reprlib
from os import PathLike
from typing import Any, ClassVar, Self

from textbayes.errors import SettingsError


def same_value(left: object, right: object) -> bool:
    """Equality that is safe for any parameter, arrays too."""
    plain = str, int, float, list, tuple, dict, PathLike
    return left is right or (isinstance(left, plain) and isinstance(right, plain) and left == right)


class Parameters:
    """Constructors only store their arguments. They are checked when they are used."""

    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        parameters = inspect.signature(cls).parameters
        cls._defaults = {name: each.default for name, each in parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults}

    def set_params(self, **params: Any) -> Self:
        names = self._defaults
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
            if not same_value(value, self._defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(one_d_array=True, two_d_array=False, string=True),
        )
