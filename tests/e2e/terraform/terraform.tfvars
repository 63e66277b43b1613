network = "10.20.0.0/16"
