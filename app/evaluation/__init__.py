"""/v1/jobs/{id}/evaluate"""
