"""The monitor's page, in headless Chromium."""
