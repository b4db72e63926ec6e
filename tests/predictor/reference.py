"""Prints scikit-learn's values for the samples that regressors.c makes by the same formula."""

import warnings

import numpy as np
from sklearn import (
    ensemble,
    feature_selection,
    kernel_ridge,
    neighbors,
    neural_network,
    svm,
    tree,
)
from sklearn import linear_model as linear


def make(first, count):
    row = np.arange(first, first + count)[:, None] + 1.0
    inputs = np.sin(row * row * np.sqrt([2.0, 3.0, 5.0, 7.0])) * [1.5, 1.2, 1.8, 0.5]
    noise = np.sin(row[:, 0] ** 2 * np.sqrt(11.0)) ** 5
    return inputs, 1.2 * inputs[:, 0] - 0.5 * inputs[:, 1] + 0.4 * inputs[:, 2] ** 2 + noise


warnings.simplefilter("ignore")
inputs, targets = make(0, 60)
unseen, truth = make(60, 200)
for name, model in {
    "least-squares": linear.LinearRegression(),
    "ridge": linear.Ridge(),
    "bayesian-ridge": linear.BayesianRidge(),
    "lasso": linear.Lasso(tol=1e-10),
    "elastic-net": linear.ElasticNet(tol=1e-10),
    "huber": linear.HuberRegressor(tol=1e-10, max_iter=1000),
    "kernel-ridge": kernel_ridge.KernelRidge(),
    "svr": svm.SVR(),
    "nu-svr": svm.NuSVR(),
    "k-neighbours": neighbors.KNeighborsRegressor(),
}.items():
    values = ", ".join(f"{value:.7f}" for value in model.fit(inputs, targets).predict(unseen[:3]))
    print(f'{{"{name}", {{{values}}}}},')

for name, (kind, seeds) in {
    "decision-tree": (tree.DecisionTreeRegressor, 20),
    "random-forest": (ensemble.RandomForestRegressor, 3),
    "gradient-boosting": (ensemble.GradientBoostingRegressor, 3),
    "sgd": (linear.SGDRegressor, 10),
    "passive-aggressive": (linear.PassiveAggressiveRegressor, 300),
    "theil-sen": (linear.TheilSenRegressor, 3),
    "ransac": (linear.RANSACRegressor, 30),
    "mlp": (neural_network.MLPRegressor, 10),
}.items():
    fits = [kind(random_state=seed).fit(inputs, targets) for seed in range(seeds)]
    error = np.mean([np.abs(fit.predict(unseen) - truth).mean() for fit in fits])
    print(f'{{"{name}", {seeds}, {error:.4f}}},')

print("p-values", feature_selection.f_regression(inputs, targets)[1].tolist())
information = feature_selection.mutual_info_regression(inputs, targets, random_state=0)
print("information", information.tolist())
print("variances", inputs.var(axis=0).tolist())
