variable "environment" {
  description = "The name of the environment."
  default     = "test"
}

variable "owner" {
  default = "nobody"
}

variable "stub_zones" {
  default = {}
}

locals {
  upstreams = var.environment == "prod" ? ["10.1.0.53", "10.1.0.54"] : ["10.0.0.53"]
  hosts = {
    "nas.lan"     = "10.0.0.9"
    "printer.lan" = "10.0.0.10"
  }
  retention_days = 14
}

resource "kubernetes_manifest" "coredns" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata = {
      name      = "coredns"
      namespace = "kube-system"
      labels    = { team = var.owner }
    }
    data = {
      Corefile = templatefile("${path.module}/Corefile.tftpl", {
        upstreams  = local.upstreams
        stub_zones = var.stub_zones
        cache      = 30
      })
      "extra.hosts" = join("\n", [for name, address in local.hosts : "${address} ${name}"])
    }
  }
}

output "retention_days" {
  value = local.retention_days
}
