"""Checks that XGBoost scores and explains the models that trees.cpp wrote."""

import numpy as np
import xgboost as xgb

types = ["float", "c", "c", "c", "float"]
rows = xgb.DMatrix(np.load("rows.npy"), feature_types=types, enable_categorical=True)
for name in ["squared", "logistic", "softmax"]:
    model, ours = xgb.Booster(model_file=f"{name}.json"), np.load(f"{name}.npy")
    np.testing.assert_allclose(model.predict(rows).reshape(ours.shape), ours, atol=1e-6)
    gains = model.get_score(importance_type="total_gain")
    by_column = [gains[f"f{i}"] for i in range(5)]
    np.testing.assert_allclose(by_column, np.load(f"{name}_gains.npy"), rtol=1e-5)
    shares = model.predict(rows, pred_contribs=True).sum(axis=-1)
    np.testing.assert_allclose(shares, model.predict(rows, output_margin=True), atol=1e-4)
print(f"XGBoost {xgb.__version__} scores each model as sluice does")
