"""Walk forward through past returns, score the forecasts, and test the differences."""
