environment = "prod"
owner       = "platform"
stub_zones = {
  "partner.test" = "10.9.0.53"
}
