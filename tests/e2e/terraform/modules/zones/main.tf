variable "name" {}
variable "zone" {}

output "block" {
  value = <<-EOT
    ${var.name}:53 {
        forward . ${join(" ", var.zone.servers)}%{ if var.zone.tcp == true } {
            force_tcp
        }%{ endif }
        %{~ if var.zone.cache > 0 ~}
        cache ${var.zone.cache}
        %{~ endif ~}
    }
  EOT
}
