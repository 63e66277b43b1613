variable "domain" {
  type    = string
  default = "cluster.local"
}

variable "network" {
  type = string
}

variable "upstreams" {
  type    = set(string)
  default = []
}

variable "log" {
  type    = bool
  default = false
}

variable "zones" {
  type = map(object({
    servers = list(string)
    cache   = optional(number, 30)
    tcp     = optional(bool)
  }))
  default = {}
}

variable "hosts" {
  type    = map(string)
  default = {}
}

module "zones" {
  source   = "./modules/zones"
  for_each = { for name, zone in var.zones : name => zone if length(zone.servers) > 0 }
  name     = each.key
  zone     = each.value
}

resource "terraform_data" "resolver" {
  count = length(var.upstreams) == 0 ? 1 : 0
  input = cidrhost(var.network, 2)
}

locals {
  root = templatefile("${path.root}/templates/root.tftpl", {
    domain    = var.domain
    upstreams = coalescelist(tolist(var.upstreams), terraform_data.resolver[*].input)
    log       = var.log
    hosts     = var.hosts
  })
  corefile = join("", concat([local.root], [for zone in module.zones : zone.block]))
}

output "corefile" {
  value = local.corefile
}
