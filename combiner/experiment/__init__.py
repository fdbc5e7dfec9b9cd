"""The experiment of Sadat and Habash (2006) from one config: `runner.Experiment`."""
