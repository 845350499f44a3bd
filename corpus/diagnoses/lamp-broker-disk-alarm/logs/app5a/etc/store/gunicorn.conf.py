bind = "10.0.7.12:8000"
chdir = "/srv/store"
workers = 3
timeout = 10
user = "www-data"
group = "www-data"
errorlog = "/var/log/store/error.log"
capture_output = True
