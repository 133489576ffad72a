"""An evaluation as one HTML page that works offline. It needs the extra `report`."""
