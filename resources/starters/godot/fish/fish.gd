class_name Fish
extends CharacterBody2D
## The hero: swims, puffs up, and is hurt.

signal hurt

const RADIUS := 22.0
const ACCELERATION := 1300.0
const KNOCK_BACK := 380.0
const PUFFED_SIZE := 1.55
const PUFFED_PACE := 0.65
const REST_SECONDS := 0.3  ## From the end of a puff until the next can begin.
const SAFE_SECONDS := 1.5  ## After a sting.

var bounds: Rect2

var _puff_left := -REST_SECONDS
var _safe_left := 0.0
var _goal: Node2D

@onready var _look: FishLook = $Look
@onready var _reach: Area2D = $Reach
@onready var _arrow: Node2D = $Arrow
@onready var _bubbles: CPUParticles2D = $Bubbles


func _physics_process(delta: float) -> void:
	_puff_left -= delta
	_safe_left -= delta
	if Input.is_action_just_pressed("puff") and _puff_left <= -REST_SECONDS:
		_puff_left = Tweaks.value("fish.puffSeconds")
		Sound.play("puff")
	var steering := Input.get_vector("left", "right", "up", "down")
	var speed: float = Tweaks.value("fish.speed") * (PUFFED_PACE if is_puffed() else 1.0)
	velocity = velocity.move_toward(steering * speed, ACCELERATION * delta)
	move_and_slide()
	position = position.clamp(bounds.position + Vector2.ONE * RADIUS, bounds.end - Vector2.ONE * RADIUS)
	_reach.scale = Vector2.ONE * (PUFFED_SIZE * 1.3 if is_puffed() else 1.0)
	for hazard in _reach.get_overlapping_areas():
		_meet(hazard)
	_show(steering)


func is_puffed() -> bool:
	return _puff_left > 0


func point_at(goal: Node2D) -> void:
	_goal = goal
	_arrow.show()


func celebrate() -> void:
	set_physics_process(false)
	_arrow.hide()
	_look.modulate.a = 1
	_look.mood = FishLook.Mood.HAPPY
	create_tween().set_trans(Tween.TRANS_BACK).tween_property(_look, "rotation", -TAU, 0.9)


func _meet(hazard: Area2D) -> void:
	if hazard is Swimmer and is_puffed():
		hazard.bump(position)
	elif _safe_left <= 0:
		_safe_left = SAFE_SECONDS
		velocity = hazard.position.direction_to(position) * KNOCK_BACK
		hurt.emit()


func _show(steering: Vector2) -> void:
	if steering.x:
		_look.facing = signf(steering.x)
	_look.rotation = velocity.y * _look.facing / 700
	_look.modulate.a = 0.45 if _safe_left > 0 and fmod(_safe_left, 0.3) < 0.15 else 1.0
	if is_puffed():
		_look.mood = FishLook.Mood.PUFFED
	else:
		_look.mood = FishLook.Mood.HURT if _safe_left > SAFE_SECONDS / 2 else FishLook.Mood.HAPPY
	_bubbles.emitting = steering != Vector2.ZERO
	if _goal:
		_arrow.look_at(_goal.global_position)
