domain = "auto.test"
